"""Kafka and the Faust agents."""
