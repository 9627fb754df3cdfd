package ec2

import (
	"cmp"
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	gatewaySpec   = v1beta1.InternetGatewayParameters
	gatewayStatus = v1beta1.InternetGatewayObservation
	gateway       = kind.Remote[gatewaySpec, gatewayStatus]
)

// Gateway defines the InternetGateway kind.
func Gateway() kind.Definition[gatewaySpec, gatewayStatus] {
	return kind.Definition[gatewaySpec, gatewayStatus]{
		Validate: func(id string, want gatewaySpec) error {
			return cmp.Or(gatewayClass.checkID(id), vpcClass.checkField("vpcId", want.VPCID))
		},
		Alias: func(id string, want gatewaySpec) string {
			if id != "" || want.VPCID == nil {
				return ""
			}
			return "the gateway of " + *want.VPCID
		},
		Steps: stepsOf(gatewayCalls),
		Ties: func(want gatewaySpec, have *gateway, delta kind.Delta[gatewaySpec]) []kind.Tie {
			if have != nil {
				want = delta.Set
			}
			return vpcClass.addsTo("vpcId", want.VPCID)
		},
		Permissions: gatewayPermissions(),
	}
}

type gatewayClient struct {
	resources[types.InternetGateway, gatewaySpec, gatewayStatus]
}

// NewGatewayClient reaches the internet gateways of a session's account and region.
func NewGatewayClient(s *aws.Session) kind.Client[gatewaySpec, gatewayStatus] {
	var c gatewayClient
	c.api, c.class, c.translate = aws.Client(s, newAPI), gatewayClass, translateGateway
	c.describe = c.gateways
	c.listed = func(row types.InternetGateway) bool { return cmp.Or(value(row.OwnerId), s.Account) == s.Account }
	c.complete = func(_ context.Context, _ types.InternetGateway, have *gateway, want gatewaySpec) error {
		// A route to it would be refused, so whatever refers to it has to wait.
		if want.VPCID != nil && have.Have.VPCID == nil && have.Phase == kind.Available {
			have.Phase, have.Message = kind.Settling, "the gateway is not attached yet"
		}
		return nil
	}
	return c
}

func translateGateway(row types.InternetGateway) gateway {
	g := gateway{ID: value(row.InternetGatewayId), Phase: kind.Available}
	g.Have.Tags, g.Mark = tagType.Split(row.Tags)
	g.Status = gatewayStatus{InternetGatewayID: g.ID, OwnerID: value(row.OwnerId)}
	for _, a := range row.Attachments {
		g.Status.Attachments = append(g.Status.Attachments, v1beta1.InternetGatewayAttachment{VPCID: value(a.VpcId), AttachmentStatus: string(a.State)})
		switch a.State {
		case types.AttachmentStatusDetached:
		case types.AttachmentStatusAttaching, types.AttachmentStatusDetaching:
			g.Have.VPCID, g.Phase, g.Message = a.VpcId, kind.Interrupted, "the gateway is "+string(a.State)
		default:
			g.Have.VPCID = a.VpcId
		}
	}
	if g.Have.VPCID == nil {
		g.Covers = func(want gatewaySpec) bool { return want.VPCID == nil }
	}
	return g
}

// Find takes for a clash the gateway that the VPC has, and a detached one of the same object in another installation.
func (c gatewayClient) Find(ctx context.Context, r kind.Request[gatewaySpec]) (gateway, error) {
	return c.find(ctx, r, func(other gateway) bool {
		return value(other.Have.VPCID) == value(r.Want.VPCID) && (r.Want.VPCID != nil || other.Mark.Object == r.Mark.Object)
	}, vpcClass.within("attachment.vpc-id", r.Want.VPCID)...)
}

func (c gatewayClient) Create(ctx context.Context, r kind.Request[gatewaySpec]) (kind.Result, error) {
	out, err := c.createGateway(ctx, &sdk.CreateInternetGatewayInput{TagSpecifications: gatewayClass.marked(r.Want.Tags, r.Mark)})
	return gatewayClass.created(value(value(out).InternetGateway).InternetGatewayId, err)
}

func gatewayCalls(a *api, _ gatewaySpec, have gateway, delta kind.Delta[gatewaySpec]) (calls []aws.Call) {
	from, to := have.Have.VPCID, delta.Set.VPCID
	if from != nil && to != nil {
		calls = append(calls, step("detach it from "+*from, func(ctx context.Context) error {
			if err := a.checkVacant(ctx, *to); err != nil {
				return err
			}
			return a.detach(ctx, have)
		}, kind.Outage{Key: "vpcId " + *from, Why: *from + " loses its way to the internet"}))
	}
	if to != nil {
		calls = append(calls, step("attach it to "+*to, func(ctx context.Context) error {
			return a.attachGateway.send(ctx, &sdk.AttachInternetGatewayInput{InternetGatewayId: &have.ID, VpcId: to})
		}))
	}
	return append(calls, a.tagger(have.ID).Calls(delta.Set.Tags, delta.Remove.Tags)...)
}

// checkVacant keeps a gateway from leaving its VPC for one that would refuse it.
func (a *api) checkVacant(ctx context.Context, vpcID string) error {
	if _, _, err := a.vpcs(ctx, query{ids: []string{vpcID}}); err != nil {
		return err
	}
	others, err := a.gateways.where(ctx, filter("attachment.vpc-id", vpcID))
	if len(others) > 0 {
		return kind.Blocked.For(aws.Lag).Errorf("%s already has the gateway %s: delete that one, or choose another VPC", vpcID, value(others[0].InternetGatewayId))
	}
	return err
}

// detach names the public addresses for which EC2 refuses.
func (a *api) detach(ctx context.Context, have gateway) error {
	err := a.detachGateway.send(ctx, &sdk.DetachInternetGatewayInput{InternetGatewayId: &have.ID, VpcId: have.Have.VPCID})
	if aws.HasCode(err, codeHeld) {
		isPublic := func(row types.NetworkInterface) bool { return value(row.Association).PublicIp != nil }
		users, _ := a.interfacesWith(ctx, filter("vpc-id", *have.Have.VPCID), isPublic) // Without them the refusal stands.
		return users.explain(err)
	}
	return err
}

func (c gatewayClient) Update(ctx context.Context, r kind.Request[gatewaySpec], have gateway, delta kind.Delta[gatewaySpec]) (kind.Result, error) {
	return kind.Result{}, aws.SendAll(ctx, gatewayCalls(c.api, r.Want, have, delta))
}

func (c gatewayClient) Delete(ctx context.Context, _ kind.Request[gatewaySpec], have gateway) (kind.Result, error) {
	if have.Have.VPCID != nil {
		if err := c.detach(ctx, have); err != nil && !aws.HasCode(err, "Gateway.NotAttached") {
			return gatewayClass.Deleted(have.ID, err)
		}
	}
	return gatewayClass.Deleted(have.ID, c.deleteGateway.send(ctx, &sdk.DeleteInternetGatewayInput{InternetGatewayId: &have.ID}))
}
