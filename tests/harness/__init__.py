"""Real servers, clients and invented studies, shared by the tests and the benchmarks."""
