# A simulated corpus in which deals are as rare as in the USPTO's records.
simulate:
  patents: 300000
  license_rate: 0.004
  sale_rate: 0.07
  drift: 1.0
