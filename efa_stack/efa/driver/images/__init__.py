"""KMM's work on the images of one ModuleImagesConfig, whether a Module made that or we did."""
