package ec2

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	tableSpec   = v1beta1.RouteTableParameters
	tableStatus = v1beta1.RouteTableObservation
	table       = kind.Remote[tableSpec, tableStatus]
)

// RouteTable defines the RouteTable kind.
func RouteTable() kind.Definition[tableSpec, tableStatus] {
	return kind.Definition[tableSpec, tableStatus]{
		Validate: func(id string, want tableSpec) error {
			err := cmp.Or(tableClass.checkID(id), vpcClass.checkField("vpcId", want.VPCID), checkDestinations(want.Routes))
			for _, a := range want.Associations {
				err = cmp.Or(err, subnetClass.checkField("associations.subnetId", a.SubnetID))
			}
			return err
		},
		Warnings: func(want tableSpec) []string {
			return ignored("routes", "ignoreRoutes", want.Routes, want.IgnoreRoutes)
		},
		Imply: func(want tableSpec) tableSpec {
			want.Routes = managedRoutes(want)
			return want
		},
		Respell: func(want, have tableSpec) tableSpec {
			if value(want.IgnoreRoutes) {
				have.Routes = nil // Otherwise those that were once declared would be deleted.
			}
			return have
		},
		CheckCreate: func(want tableSpec) error { return cmp.Or(checkEntries(want), needed("vpcId", want.VPCID)) },
		CheckUpdate: func(_ tableSpec, _ table, delta kind.Delta[tableSpec]) error { return checkEntries(delta.Set) },
		Steps:       stepsOf(tableCalls),
		DeleteOutages: func(want tableSpec, have table) (outages []kind.Outage) {
			for _, held := range have.Status.Associations {
				if held.SubnetID != "" && want.Associations != nil {
					outages = append(outages, leavesTable(held.SubnetID))
				}
			}
			return outages
		},
		Ties:        tableTies,
		Permissions: tablePermissions(),
	}
}

// ignored warns of a list that has no effect.
func ignored[T any](path, switchPath string, list []T, ignore *bool) []string {
	if len(list) == 0 || !value(ignore) {
		return nil
	}
	return []string{path + " has no effect while " + switchPath + " is true"}
}

// checkEntries refuses routes and associations that cannot be written.
func checkEntries(p tableSpec) (err error) {
	for _, r := range managedRoutes(p) {
		err = cmp.Or(err, checkTarget(r))
	}
	for _, a := range p.Associations {
		err = cmp.Or(err, needed("associations.subnetId", a.SubnetID))
	}
	return err
}

func tableTies(want tableSpec, have *table, delta kind.Delta[tableSpec]) (ties []kind.Tie) {
	if have == nil {
		ties = vpcClass.addsTo("vpcId", want.VPCID)
	} else {
		want = delta.Set
	}
	for _, a := range want.Associations {
		ties = append(ties, subnetClass.addsTo("associations", a.SubnetID)...)
	}
	return ties
}

type tableClient struct {
	resources[types.RouteTable, tableSpec, tableStatus]
}

// NewRouteTableClient reaches the route tables of a session's account and region.
func NewRouteTableClient(s *aws.Session) kind.Client[tableSpec, tableStatus] {
	var c tableClient
	c.api, c.class, c.translate = aws.Client(s, newAPI), tableClass, translateTable
	c.describe = c.tables
	c.listed = func(row types.RouteTable) bool { return !isMain(row) && value(row.OwnerId) == s.Account }
	return c
}

func isMain(row types.RouteTable) bool {
	return slices.ContainsFunc(row.Associations, func(a types.RouteTableAssociation) bool {
		return value(a.Main) && inEffect(string(value(a.AssociationState).State))
	})
}

func translateTable(row types.RouteTable) table {
	t := table{ID: value(row.RouteTableId), Phase: kind.Available, Have: tableSpec{VPCID: row.VpcId}}
	t.Have.Tags, t.Mark = tagType.Split(row.Tags)
	t.Status = tableStatus{RouteTableID: t.ID, OwnerID: value(row.OwnerId), VPCID: value(row.VpcId)}
	readRoutes(row.Routes, &t)
	for _, a := range sortedBy(row.Associations, func(a types.RouteTableAssociation) string {
		return value(a.SubnetId) + value(a.RouteTableAssociationId)
	}) {
		state := v1beta1.AssociationState{
			AssociationID: value(a.RouteTableAssociationId), Main: value(a.Main), State: string(value(a.AssociationState).State),
			SubnetID: value(a.SubnetId), GatewayID: value(a.GatewayId),
		}
		if !inEffect(state.State) {
			continue
		}
		if t.Status.Associations = append(t.Status.Associations, state); a.SubnetId != nil {
			t.Have.Associations = append(t.Have.Associations, v1beta1.Association{SubnetID: a.SubnetId})
		}
		if state.State == string(types.RouteTableAssociationStateCodeAssociating) {
			t.Unfinished = "EC2 is still making the association " + state.AssociationID
		}
	}
	return t
}

// Find takes for a clash a table in the same VPC under the same object's name in another installation.
func (c tableClient) Find(ctx context.Context, r kind.Request[tableSpec]) (table, error) {
	return c.find(ctx, r, func(other table) bool {
		return other.Mark.Object == r.Mark.Object && other.Status.VPCID == value(r.Want.VPCID)
	})
}

func (c tableClient) Create(ctx context.Context, r kind.Request[tableSpec]) (kind.Result, error) {
	out, err := c.createTable(ctx, &sdk.CreateRouteTableInput{VpcId: r.Want.VPCID, ClientToken: &r.Token, TagSpecifications: tableClass.marked(r.Want.Tags, r.Mark)})
	return tableClass.created(value(value(out).RouteTable).RouteTableId, err)
}

func leavesTable(subnetID string) kind.Outage {
	return kind.Outage{Key: "associations " + subnetID, Why: subnetID + " loses this table's routes"}
}

// tableCalls adds routes before subnets come to use them, and deletes routes after subnets have left.
func tableCalls(a *api, _ tableSpec, have table, delta kind.Delta[tableSpec]) (calls []aws.Call) {
	for _, r := range delta.Set.Routes {
		calls = append(calls, a.setRoute(have, r))
	}
	for _, joining := range delta.Set.Associations {
		id := value(joining.SubnetID)
		calls = append(calls, step("associate "+id, func(ctx context.Context) error { return a.associateSubnet(ctx, have.ID, id) }))
	}
	for _, leaving := range delta.Remove.Associations {
		id := value(leaving.SubnetID)
		calls = append(calls, step("disassociate "+id, func(ctx context.Context) error { return a.disassociateSubnet(ctx, have, id) },
			leavesTable(id)))
	}
	for _, r := range delta.Remove.Routes {
		calls = append(calls, a.removeRoute(have, r))
	}
	return append(calls, a.tagger(have.ID).Calls(delta.Set.Tags, delta.Remove.Tags)...)
}

// associateSubnet never takes a subnet from another table, whose own object would take it back.
func (a *api) associateSubnet(ctx context.Context, tableID, subnetID string) error {
	err := a.associate.send(ctx, &sdk.AssociateRouteTableInput{RouteTableId: &tableID, SubnetId: &subnetID})
	if !aws.HasCode(err, "Resource.AlreadyAssociated") {
		return err
	}
	tables, _ := a.tables.where(ctx, filter("association.subnet-id", subnetID)) // Without them the refusal stands.
	for _, other := range tables {
		if id := value(other.RouteTableId); id != tableID {
			return kind.Blocked.For(aws.Lag).Errorf("it uses the route table %s: take it out of that table's associations", labelled(id, nameIn(other.Tags)))
		}
	}
	return err
}

func (a *api) disassociateSubnet(ctx context.Context, have table, subnetID string) error {
	for _, held := range have.Status.Associations {
		if held.SubnetID != subnetID {
			continue
		}
		err := a.disassociate.send(ctx, &sdk.DisassociateRouteTableInput{AssociationId: &held.AssociationID})
		if err != nil && !aws.HasCode(err, "InvalidAssociationID.NotFound") {
			return err
		}
	}
	return nil
}

func (c tableClient) Update(ctx context.Context, r kind.Request[tableSpec], have table, delta kind.Delta[tableSpec]) (kind.Result, error) {
	return kind.Result{}, aws.SendAll(ctx, tableCalls(c.api, r.Want, have, delta))
}

// Delete ends the subnets' associations if the spec manages those. Any other association holds the table.
func (c tableClient) Delete(ctx context.Context, r kind.Request[tableSpec], have table) (kind.Result, error) {
	var users holders
	for _, held := range have.Status.Associations {
		switch {
		case held.Main:
			return kind.Result{Released: true}, nil // It goes with its VPC.
		case held.SubnetID == "":
			users.names = append(users.names, "the association of gateway "+held.GatewayID)
		case r.Want.Associations == nil:
			users.names = append(users.names, "the association of subnet "+held.SubnetID)
		}
	}
	if users.names == nil {
		for _, held := range have.Status.Associations {
			if err := c.disassociateSubnet(ctx, have, held.SubnetID); err != nil {
				return tableClass.Deleted(have.ID, err)
			}
		}
	}
	err := c.deleteTable.send(ctx, &sdk.DeleteRouteTableInput{RouteTableId: &have.ID})
	if aws.HasCode(err, codeHeld) {
		err = users.explain(err)
	}
	return tableClass.Deleted(have.ID, err)
}
