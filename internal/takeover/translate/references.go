package translate

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// referred says which of our kinds upjet's references lead to, by the stem of their names.
var referred = func() map[string]shortKind {
	byStem := map[string]shortKind{}
	for kind, stems := range map[shortKind][]string{
		dbCluster:                              {"clusterIdentifier", "dbClusterIdentifier", "sourceDbClusterIdentifier"},
		dbInstance:                             {"replicateSourceDb"},
		{"database.aws", "DBSubnetGroup"}:      {"dbSubnetGroupName"},
		{"rds.aws", "DBClusterParameterGroup"}: {"dbClusterParameterGroupName"},
		{"rds.aws", "DBParameterGroup"}:        {"dbParameterGroupName", "dbInstanceParameterGroupName", "parameterGroupName"},
		{"ec2.aws", "VPC"}:                     {"vpcId"},
		{"ec2.aws", "Subnet"}:                  {"subnetId"},
		{"ec2.aws", "InternetGateway"}:         {"gatewayId"},
		{"ec2.aws", "SecurityGroup"}:           {"vpcSecurityGroupId", "securityGroupId", "sourceSecurityGroupId", "referencedSecurityGroupId"},
		kmsKey:                                 {"kmsKeyId", "targetKeyId"},
		iamRole:                                {"role", "roleArn", "monitoringRoleArn"},
		iamUser:                                {"user"},
		iamPolicy:                              {"policyArn"},
		resourceShare:                          {"shareArn"},
		gcpNetwork:                             {"network", "privateNetwork"},
		{"compute.gcp", "GlobalAddress"}:       {"reservedPeeringRanges"},
	} {
		for _, stem := range stems {
			byStem[stem] = kind
		}
	}
	return byStem
}()

// ref moves a field together with its reference and its selector.
func (f fields) ref(name, ours string) { f.refAs(name, ours, name, ours) }

// refAs is ref for references and selectors whose names start with another stem than the field's.
func (f fields) refAs(name, ours, stem, ourStem string) {
	if !isZero(member(f.from, name)) {
		f.chooseValueOrReference(name, stem)
	}
	f.rename(name, ours)
	f.pointers(stem, ourStem)
}

// chooseValueOrReference undoes upjet's writing of what it resolved into the spec. Beside its
// reference, a value would lead every copy of the object to the same resource.
func (f fields) chooseValueOrReference(name, stem string) {
	given, refs := member(f.from, name), cmp.Or(member(f.from, stem+"Ref"), member(f.from, stem+"Refs"))
	keepValue := func(at *yaml.Node, why string) {
		f.note(at, f.path+"."+name, "kept without its %s", why)
		f.drop(stem+"Ref", stem+"Refs", stem+"Selector")
	}
	if isZero(refs) {
		// Trimtab would add to a list whatever the selector matches, and wait while that is nothing.
		if selector := member(f.from, stem+"Selector"); selector != nil {
			keepValue(selector, "selector, which upjet ignores beside a value")
		}
		return
	}
	rest := slices.Clone(oneOrMany(given))
	for _, ref := range oneOrMany(refs) {
		target := f.inResult(ref, referred[stem])
		switch {
		case target == nil:
			// An object that stays with its provider is of a kind that our reference would not find.
			keepValue(refs, "reference, which leads out of the input")
			return
		case target.region != "" && f.region != "" && target.region != f.region:
			keepValue(refs, "reference, which leads to another region")
			return
		case target.fresh && target.id == "" || text(member(ref, "policy", "resolve")) == "Always":
			rest = nil
		case !slices.ContainsFunc(oneOrMany(given), target.isNamedBy):
			keepValue(refs, "reference, which leads to another resource")
			return
		}
		rest = slices.DeleteFunc(rest, target.isNamedBy)
	}
	if len(rest) == 0 {
		f.drop(name)
	} else {
		given.Content = rest
	}
}

func oneOrMany(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

// inResult returns the object of the result that a reference leads to, or nil.
func (f fields) inResult(ref *yaml.Node, target shortKind) *object {
	if cmp.Or(text(member(ref, "namespace")), f.key.namespace) != f.key.namespace {
		return nil
	}
	return f.names[f.keyAs(target.served(f.key.namespaced), text(member(ref, "name")))]
}

// isNamedBy reports whether a value is the resource's id, or an ARN or a link that ends in it.
func (o *object) isNamedBy(value *yaml.Node) bool {
	given := strings.ToLower(value.Value)
	return slices.ContainsFunc([]string{cmp.Or(o.id, byName(o)), o.observed("id"), o.observed("arn")}, func(id string) bool {
		id = strings.ToLower(id)
		return id != "" && (given == id || strings.HasSuffix(given, "/"+id) || strings.HasSuffix(given, ":"+id) || strings.HasSuffix(id, "/"+given))
	})
}

func (f fields) pointers(stem, ours string) {
	for _, suffix := range []string{"Ref", "Refs", "Selector"} {
		pointer := take(f.from, stem+suffix)
		for _, n := range append([]*yaml.Node{pointer}, items(pointer)...) {
			if namespace := take(n, "namespace"); text(namespace) != "" && text(namespace) != f.key.namespace {
				f.fail(namespace, f.path+"."+stem+suffix+".namespace", "Trimtab's references stay within a namespace: give the value itself, and remove this")
			}
		}
		put(f.to, ours+suffix, pointer)
	}
}

// value moves a field for which Trimtab has no reference. A reference gives way to the value that it resolved to.
func (f fields) value(name, ours string, target shortKind) {
	if !f.has(name) && (f.has(name+"Ref") || f.has(name+"Selector")) {
		if id := f.resolved(name, target); id != "" {
			set(f.from, name, newText(id))
		}
	}
	if f.has(name) {
		f.drop(name+"Ref", name+"Selector")
	}
	for _, pointer := range []string{name + "Ref", name + "Selector"} {
		if n := take(f.from, pointer); n != nil {
			f.fail(n, f.path+"."+pointer, "Trimtab has no reference here: give %s itself", name)
		}
	}
	f.rename(name, ours)
}

// resolved returns a field's value, or else the external name of the object that it refers to, or "".
func (f fields) resolved(name string, target shortKind) string {
	if value := cmp.Or(f.text(name), f.observed(name)); value != "" {
		return value
	}
	if found := f.targets(name, target); len(found) == 1 {
		return found[0].id
	}
	return ""
}

// targets returns the objects of the input that a field names, refers to or selects.
func (f fields) targets(name string, target shortKind) []*object {
	key := objectKey{kind: target, namespaced: f.key.namespaced, namespace: f.key.namespace}
	ref, selector := member(f.from, name+"Ref"), member(f.from, name+"Selector")
	key.namespace = cmp.Or(text(member(cmp.Or(ref, selector), "namespace")), key.namespace)
	matching := func(matches func(*object) bool) (found []*object) {
		for _, o := range f.byKind[key] {
			if matches(o) {
				found = append(found, o)
			}
		}
		return found
	}
	// A value outranks the reference beside it, so a reference counts only if it does not say otherwise.
	value := f.text(name)
	if value != "" {
		if found := matching(func(o *object) bool { return o.knownAs == value }); len(found) > 0 {
			return found
		}
	}
	agrees := func(o *object) bool { return value == "" || o.knownAs == "" }
	switch {
	case ref != nil:
		key.name = text(member(ref, "name"))
		if o := f.byName[key]; o != nil && agrees(o) {
			return []*object{o}
		}
	case selector != nil:
		return matching(func(o *object) bool { return agrees(o) && f.selects(selector, o) })
	}
	return nil
}

func (o *object) selects(selector *yaml.Node, other *object) bool {
	if isTrue(member(selector, "matchControllerRef")) && o.controller != other.controller {
		return false
	}
	wanted, labels := member(selector, "matchLabels"), member(other.metadata, "labels")
	return !slices.ContainsFunc(keys(wanted), func(key string) bool {
		return member(labels, key) == nil || text(member(labels, key)) != text(member(wanted, key))
	})
}
