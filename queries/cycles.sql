-- One row per probe measurement in the window, in order.
select timestamp, day, arm, probe, ok, http_status, response_ms, source, release, score, status
from unique_cycles
order by arm, probe, timestamp
