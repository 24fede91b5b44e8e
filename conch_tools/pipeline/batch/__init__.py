"""Many notes to a folder of parts that can be resumed, on one machine or on Spark."""
