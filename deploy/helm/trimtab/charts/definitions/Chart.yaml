# Helm copies a chart's own files into the release's Secret, which holds 1 MiB. It leaves out those of a dependency.
apiVersion: v2
name: definitions
description: The files of Trimtab's CRDs.
type: library
version: 1.0.0
