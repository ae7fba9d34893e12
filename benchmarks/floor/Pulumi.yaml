name: floor
runtime: python
