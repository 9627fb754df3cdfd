package kms

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/document"
)

var _ kind.Preflighter[keySpec, keyStatus] = keyClient{}

// Preflight implements kind.Preflighter. It refuses a lockout, and names the databases that a disabled key would stop.
func (c keyClient) Preflight(ctx context.Context, w kind.Proposal[keySpec, keyStatus]) (notes []string, err error) {
	var have keyRemote
	sent := w.Want
	if w.Have != nil {
		have, sent = *w.Have, w.Delta.Set
	}
	if sent.Policy != nil {
		if notes, err = c.checkLockout(ctx, w.Want, have.Status.ARN); kind.ClassOf(err) == kind.Invalid {
			return nil, err
		} else if err != nil {
			notes = []string{fmt.Sprint("policy was not checked for a lockout: ", aws.Classify(err))}
		}
	}
	if w.Have == nil || !disables(have, w.Delta) {
		return notes, nil
	}
	dependants, err := c.Dependants(ctx, have)
	if err != nil {
		return append(notes, fmt.Sprint("the databases that need the key are not known: ", aws.Classify(err))), nil
	}
	for _, d := range dependants {
		notes = append(notes, "disabling the key interrupts "+d.Name)
	}
	return notes, nil
}

// checkLockout refuses a policy under which this identity could no longer read the key or
// mend the policy. KMS checks only the second, and only once the policy is sent.
func (c keyClient) checkLockout(ctx context.Context, want keySpec, keyARN string) (notes []string, _ error) {
	out, err := aws.Client(c.session, sts.NewFromConfig).GetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, aws.Wrap(err, "find out whom the policy has to admit")
	}
	caller, err := arn.Parse(sdk.ToString(out.Arn))
	if err != nil {
		return nil, aws.Wrap(err, "read the ARN of this identity")
	}
	actions := []string{"kms:PutKeyPolicy", "kms:DescribeKey", "kms:GetKeyPolicy", "kms:ListResourceTags"}
	if want.EnableKeyRotation != nil {
		actions = append(actions, "kms:GetKeyRotationStatus")
	}
	byAnswer := map[document.Answer][]string{}
	for _, action := range actions {
		answer, err := document.Admits(*want.Policy, document.Request{Caller: caller, Action: action, Resource: keyARN})
		if err != nil {
			return nil, kind.Invalid.Errorf("policy: %w", err)
		}
		byAnswer[answer] = append(byAnswer[answer], action)
	}
	if refused := byAnswer[document.No]; refused != nil {
		return nil, kind.Invalid.Errorf("policy would lock %s out of the key, since it does not allow it %s: "+
			`allow "kms:*" on the Resource "*" to arn:%s:iam::%s:root, and deny none of these`, caller, strings.Join(refused, ", "), caller.Partition, caller.AccountID)
	}
	if unsure := byAnswer[document.Maybe]; unsure != nil {
		notes = []string{fmt.Sprintf("only AWS can tell whether policy allows this identity %s. KMS refuses it if it does not allow kms:PutKeyPolicy", strings.Join(unsure, ", "))}
	}
	return notes, nil
}
