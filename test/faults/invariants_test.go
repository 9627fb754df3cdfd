//go:build unix

package faults

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// nothingStuck holds when each deleted object has gone and each other one is Ready and Synced.
func (tr *trial) nothingStuck() error {
	var errs []error
	for _, o := range tr.objects {
		live := o.DeepCopy()
		err := tr.plane.client.Get(tr.Context(), client.ObjectKeyFromObject(o), live)
		if o.deleted && apierrors.IsNotFound(err) {
			continue
		}
		var parts struct {
			Status common.Status `json:"status"`
		}
		err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &parts))
		s := parts.Status
		ready, synced := s.GetCondition(xpv2.TypeReady), s.GetCondition(xpv2.TypeSynced)
		if err == nil && (o.deleted || ready.Status != corev1.ConditionTrue || synced.Status != corev1.ConditionTrue || s.ObservedGeneration != live.GetGeneration()) {
			err = fmt.Errorf("stuck (deleted: %t, %s): %s %s; %s %s; last write %+v; %v",
				o.deleted, s.Trimtab.Outlook, ready.Reason, ready.Message, synced.Reason, synced.Message, s.Trimtab.Write, live.GetAnnotations())
		}
		errs = append(errs, o.wrap(err))
	}
	return errors.Join(errs...)
}

func (o *object) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s/%s: %w", o.GetKind(), o.GetName(), err)
}

// oneResourceEach holds when the cloud has one resource for each object, and no other.
func (tr *trial) oneResourceEach() error {
	var want []string
	for _, o := range tr.objects {
		if !o.deleted {
			want = append(want, o.GetName())
		}
	}
	have, err := tr.inventory()
	slices.Sort(have)
	slices.Sort(want)
	return errors.Join(err, differs("what exists", fmt.Sprint(have), fmt.Sprint(want)))
}

// nothingLeft holds when the objects' Secrets and usages have gone with them.
func (tr *trial) nothingLeft() error {
	var secrets corev1.SecretList
	errs := []error{tr.plane.client.List(tr.Context(), &secrets, client.InNamespace(tr.name))}
	for _, s := range secrets.Items {
		// A generated password is kept on purpose if the record of its cluster's deletion was lost.
		generated := strings.Contains(s.Name, "-generated") || strings.Contains(s.Name, "-spare")
		if s.Name != passwordSource && (s.Labels[common.LabelKept] == "" || !generated) {
			errs = append(errs, fmt.Errorf("the Secret %s is left", s.Name))
		}
	}
	for _, group := range []string{"aws", "gcp", "aws.m", "gcp.m"} {
		var usages unstructured.UnstructuredList
		usages.SetGroupVersionKind(schema.GroupVersionKind{Group: group + ".crossplane.io", Version: "v1beta1", Kind: "ProviderConfigUsageList"})
		errs = append(errs, tr.plane.client.List(tr.Context(), &usages))
		for _, u := range usages.Items {
			if user, _, _ := unstructured.NestedString(u.Object, "resourceRef", "name"); strings.HasPrefix(user, tr.name+"-") {
				errs = append(errs, fmt.Errorf("the usage of %s is left", user))
			}
		}
	}
	return errors.Join(errs...)
}

// inventory names each cloud resource after the object that should have made it.
func (tr *trial) inventory() ([]string, error) {
	var names []string
	for _, db := range tr.cloud.RDS.Clusters() {
		names = append(names, *db.DBClusterIdentifier)
	}
	for _, db := range tr.cloud.RDS.Instances() {
		names = append(names, *db.DBInstanceIdentifier)
	}
	shares, ramErr := tr.cloud.RAM.Shares()
	for _, s := range shares {
		names = append(names, s.Name)
	}
	iam, iamErr := tr.cloud.IAM.Inventory()
	for _, arn := range iam.Users {
		names = append(names, path.Base(arn))
	}
	for range iam.Keys {
		names = append(names, tr.name+"-key")
	}
	kms, kmsErr := tr.cloud.KMS.Inventory()
	for range kms.Keys {
		names = append(names, tr.name+"-kms-key")
	}
	for _, arn := range kms.Aliases {
		names = append(names, path.Base(arn))
	}
	google, googleErr := tr.cloud.Google.Inventory(project)
	for name := range google.Addresses {
		names = append(names, name)
	}
	for name := range google.Networks {
		names = append(names, name)
	}
	for _, subnetwork := range google.Subnetworks {
		names = append(names, subnetwork.Name)
	}
	for name := range google.Instances {
		names = append(names, name)
	}
	for range google.Connections {
		names = append(names, tr.name+"-connection")
	}
	_, network, ec2Err := tr.network()
	return append(names, network...), errors.Join(ec2Err, ramErr, iamErr, kmsErr, googleErr)
}

// cloudAgrees holds when every edit has reached the cloud and every published secret is the real one.
func (tr *trial) cloudAgrees() error {
	var errs []error
	for _, o := range tr.objects {
		if !o.deleted && o.agrees != nil {
			errs = append(errs, o.wrap(o.agrees()))
		}
	}
	return errors.Join(errs...)
}

// published returns a key of the object's connection Secret, or else why it cannot.
func (tr *trial) published(o *object, key string) string {
	var secret corev1.Secret
	if err := tr.plane.client.Get(tr.Context(), client.ObjectKey{Namespace: tr.name, Name: o.GetName()}, &secret); err != nil {
		return err.Error()
	}
	return string(secret.Data[key])
}

// signsIn checks that the sandbox knows an access key as the trial's user's.
func (tr *trial) signsIn(id, secret string) error {
	server := httptest.NewServer(tr.cloud)
	defer server.Close()
	api := sts.New(sts.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider(id, secret, "")})
	caller, err := api.GetCallerIdentity(tr.Context(), &sts.GetCallerIdentityInput{})
	if err != nil {
		return fmt.Errorf("sign in with the published key: %w", err)
	}
	return differs("the published key's user", path.Base(*caller.Arn), tr.name+"-user")
}
