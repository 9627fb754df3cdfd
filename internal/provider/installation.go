package provider

import (
	"context"
	"crypto/rand"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// The record belongs to no Helm release or package, so no uninstall removes it.
const (
	recordName = "trimtab-installation"
	recordKey  = "name"
)

// installation returns the recorded name, and records one on the first start.
func installation(ctx context.Context, core corev1.CoreV1Interface, namespace string) (string, error) {
	maps := core.ConfigMaps(namespace)
	record, err := maps.Get(ctx, recordName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		record = &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: recordName}, Data: map[string]string{}}
		if record.Data[recordKey], err = firstName(ctx, core); err == nil {
			record, err = maps.Create(ctx, record, metav1.CreateOptions{})
		}
		if apierrors.IsAlreadyExists(err) {
			record, err = maps.Get(ctx, recordName, metav1.GetOptions{})
		}
	}
	if err != nil {
		return "", fmt.Errorf("find the installation's name in ConfigMap %s/%s: %w", namespace, recordName, err)
	}
	name := record.Data[recordKey]
	if validation.IsDNS1123Label(name) != nil {
		return "", fmt.Errorf("key %q of ConfigMap %s/%s holds %q, which is no installation name: restore it, or pass --installation", recordKey, namespace, recordName, name)
	}
	return name, nil
}

// firstName derives a name from the cluster, so that even the loss of the
// record changes nothing. Crossplane does not let its providers read
// namespaces, and there the name is random.
func firstName(ctx context.Context, core corev1.CoreV1Interface) (string, error) {
	seed := rand.Text()
	system, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err == nil {
		seed = string(system.UID)
	} else if !apierrors.IsForbidden(err) {
		return "", err
	}
	return "cluster-" + kind.Fingerprint(seed), nil
}

// FindInstallation returns the name that a cluster's controller has recorded,
// and the namespace that it works in. Both are empty if there is no record, or
// if the user may not read it.
func FindInstallation(ctx context.Context, r client.Reader) (name, namespace string, err error) {
	var records v1.ConfigMapList
	named := client.MatchingFields{"metadata.name": recordName}
	if err = r.List(ctx, &records, named); apierrors.IsForbidden(err) {
		err = r.List(ctx, &records, named, client.InNamespace(controller.DefaultNamespace))
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return "", "", fmt.Errorf("find ConfigMap %s: %w", recordName, err)
	}
	// Any tenant can make a ConfigMap of this name, so the usual place goes first.
	for _, record := range records.Items {
		if record.Namespace == controller.DefaultNamespace || len(records.Items) == 1 {
			return record.Data[recordKey], record.Namespace, nil
		}
	}
	return "", "", nil
}
