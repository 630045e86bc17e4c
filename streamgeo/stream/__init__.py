"""Kafka: the topics, their producers and subscribers, and the Faust workers between them."""
