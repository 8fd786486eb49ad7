"""From a scan to an answer: the input check, the models and the combined reading."""
