# What every environment has. Apply an overlay, each as a set of its own:
#   trimtab apply --sandbox -k examples/environments/dev --set dev
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - network.yaml
  - database.yaml
