"""Compare two series by ASHRAE Guideline 14."""
