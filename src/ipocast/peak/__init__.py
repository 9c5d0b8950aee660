"""How high the first month goes, when, and how much is still to come."""
