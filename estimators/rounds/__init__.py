"""Running a study in rounds. `planner.plan_round` is the way in."""
