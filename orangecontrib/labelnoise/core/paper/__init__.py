"""NB-CCCN, NB-CCCN-EM and NB-UNL of Denis, Magnan and Ralaivola (2006), in the notation of their slides."""
