-- One row per probe and day with a measurement. It stands in for `active_days` when the health of probes is scored.
select probe as series, day, records as weight from probe_days where records > 0
