# What `make demo` runs: a small simulated corpus, trained on two Horovod workers.
simulate:
  patents: 20000
  applications: 2000
  license_rate: 0.08
  drift: 1.0
train:
  workers: 2
