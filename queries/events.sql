-- One row per interrupt or API error in the window.
select * from all_events where kind = 'interrupt' or kind = 'api_error'
