"""From a scenario, a building and a calendar to a plan that the kernel runs."""
