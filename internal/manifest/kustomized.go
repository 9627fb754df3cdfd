package manifest

// Kustomized starts a path that names the directory of a kustomization, which is built and not listed.
const Kustomized = "-k "
