package translate

import "strings"

const onlyReaders = "Trimtab scales only the readers of an Aurora cluster"

var scalingTarget = shortKind{"appautoscaling.aws", "Target"}

func scalingKinds() map[shortKind]*mapping {
	autoscaler := shortKind{"rds.aws", "DBClusterAutoscaler"}
	return map[shortKind]*mapping{
		scalingTarget: {
			to: autoscaler, id: scaledCluster, needs: []string{"resourceId", "minCapacity", "maxCapacity"}, parameters: target,
			check: func(o *object) { o.noteExact("targets") },
		},
		{"appautoscaling.aws", "Policy"}: {
			to: autoscaler, host: &host{kind: scalingTarget, field: "resourceId", list: "targets"}, parameters: scalingPolicy,
			id: func(o *object) string {
				if service := text(member(o.parameters, "serviceNamespace")); service != "" && service != "rds" {
					o.unserved(onlyReaders)
				}
				return ""
			},
		},
	}
}

func scaledCluster(o *object) string {
	o.knownAs = text(member(o.parameters, "resourceId"))
	name, isCluster := strings.CutPrefix(o.knownAs, "cluster:")
	if service := text(member(o.parameters, "serviceNamespace")); !isCluster || service != "" && service != "rds" {
		o.unserved(onlyReaders)
	}
	if o.fresh {
		return ""
	}
	return name
}

func target(f fields) {
	f.keep("region")
	name := strings.TrimPrefix(text(take(f.from, "resourceId")), "cluster:")
	set(f.to, "dbClusterIdentifier", newText(name))
	// With a reference it waits for the cluster, and is deleted first.
	for _, o := range f.byKind[objectKey{kind: rdsCluster, namespaced: f.key.namespaced, namespace: f.key.namespace}] {
		if o.id == name && o.region == f.region {
			take(f.to, "dbClusterIdentifier")
			put(f.to, "dbClusterIdentifierRef.name", newText(o.key.name))
		}
	}
	f.rename("minCapacity", "minReaders")
	f.rename("maxCapacity", "maxReaders")
	f.usual("serviceNamespace", "rds")
	f.usual("scalableDimension", "rds:cluster:ReadReplicaCount")
	if strings.Contains(f.text("roleArn"), ":role/aws-service-role/") {
		f.drop("roleArn")
	}
	f.block("suspendedState", "", func(f fields) {
		in, out, scheduled := take(f.from, "dynamicScalingInSuspended"), take(f.from, "dynamicScalingOutSuspended"), take(f.from, "scheduledScalingSuspended")
		switch {
		case isTrue(in) != isTrue(out) || isTrue(in) != isTrue(scheduled):
			f.fail(f.from, f.path, "Trimtab suspends all scaling or none: give the three the same value, or use a policy's disableScaleIn")
		case isTrue(in):
			set(f.to, "suspended", in)
		}
	})
	f.tags()
}

func scalingPolicy(f fields) {
	f.drop("serviceNamespace", "serviceNamespaceRef", "serviceNamespaceSelector", "scalableDimension", "scalableDimensionRef", "scalableDimensionSelector")
	f.usual("policyType", "TargetTrackingScaling")
	for _, name := range []string{"policyType", "stepScalingPolicyConfiguration", "predictiveScalingPolicyConfiguration"} {
		f.refuse(name, "Trimtab has only target tracking: keep this policy with its provider")
	}
	f.block("targetTrackingScalingPolicyConfiguration", "", func(f fields) {
		f.block("predefinedMetricSpecification", "", func(f fields) {
			if metric := take(f.from, "predefinedMetricType"); metric != nil {
				set(f.to, "metric", newText(strings.TrimPrefix(metric.Value, "RDSReaderAverage")))
			}
		})
		f.rename("targetValue", "value")
		f.keep("scaleInCooldown", "scaleOutCooldown", "disableScaleIn")
		f.refuse("customizedMetricSpecification", "Trimtab tracks only the readers' CPU and connections: keep this policy with its provider")
	})
}
