# Example Prometheus rules. monitoring.alerts=true installs them as a PrometheusRule.
groups:
  - name: trimtab
    rules:
      - alert: TrimtabHasNoLeader
        expr: max by (name) (leader_election_master_status{name=~"trimtab.*"}) == 0 or absent(leader_election_master_status{name=~"trimtab.*"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Trimtab is at work, so nothing is created or repaired.
      - alert: TrimtabObjectsNotSynced
        expr: max by (gvk) (crossplane_managed_resource_exists - crossplane_managed_resource_synced) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} differ from the cloud. `trimtab describe` says why."
      - alert: TrimtabObjectsNotReady
        expr: max by (gvk) (crossplane_managed_resource_exists - crossplane_managed_resource_ready) > 0
        # An Aurora cluster and its members can take most of an hour.
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} do not serve."
      - alert: TrimtabIsThrottled
        expr: sum by (cloud, account, region) (rate(trimtab_cloud_throttles_total[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cloud }} throttles {{ $labels.account }} in {{ $labels.region }}. Lengthen the poll interval."
      - alert: TrimtabDriftKeepsReturning
        expr: sum by (gvk) (increase(trimtab_drift_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: Something else keeps changing {{ $labels.gvk }}, and Trimtab keeps changing it back.
