"""Human skeletons: the networks, and the steps from their output to joints and rigs."""
