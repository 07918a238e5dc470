"""The host's side of csifp, csip1 to csip3, pf1 and pf2."""
