-- One row per probe measurement in the window, in order.
select timestamp, day, arm, probe, ok, http_status, response_ms, source, release, score, status
from unique_cycles
inner join cycle_labels on unique_cycles.label_key = cycle_labels.labelled_key
order by arm, probe, timestamp
