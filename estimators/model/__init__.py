"""The one model of a study's populations behind plans, forecasts, rounds and rehearsals."""
