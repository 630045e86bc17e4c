"""A local Apache Kafka from Maven Central, for development, tests and benchmarks."""
