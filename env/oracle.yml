# What running Delta Spark needs, beside the packages in env/oracle.txt.
name: silt-oracle
channels:
  - conda-forge
dependencies:
  - openjdk=21
  - maven
