"""Which answers to distrust: uncertainty from samples, beams or both, and its evaluation."""
