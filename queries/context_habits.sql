-- One row per response whose habits were counted.
select context_key, day, habits, habit_occasions
from unique_responses
where habit_occasions > 0
