# Argo CD has rules of its own for these five cluster-scoped kinds, which call an object Degraded
# whenever Synced is not True. This patch replaces them with one that reads Trimtab's outlook:
#
#   kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml
data:
  resource.customizations.health.rds.aws.crossplane.io_DBCluster: &rule |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the controller"}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local synced = conditions.Synced or {}
    if synced.reason == "ReconcilePaused" then
      return {status = "Suspended", message = "paused"}
    elseif conditions.Stalled or synced.status == "False" then
      return {status = "Degraded", message = (conditions.Stalled or synced).message}
    elseif (status.trimtab or {}).outlook == "Settled" then
      return {status = "Healthy"}
    end
    return {status = "Progressing", message = (conditions.Reconciling or {}).message}
  resource.customizations.health.rds.aws.crossplane.io_DBInstance: *rule
  resource.customizations.health.iam.aws.crossplane.io_Policy: *rule
  resource.customizations.health.iam.aws.crossplane.io_Role: *rule
  resource.customizations.health.iam.aws.crossplane.io_RolePolicyAttachment: *rule
