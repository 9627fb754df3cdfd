package rds

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxOrderableRecords = 1000

// classes returns an engine's instance classes. Unlike RDS, the sandbox offers
// each of them for every version.
func classes(engine string) []string {
	var all []string
	add := func(families, sizes string) {
		for family := range strings.FieldsSeq(families) {
			for size := range strings.FieldsSeq(sizes) {
				all = append(all, "db."+family+"."+size)
			}
		}
	}
	const usual = "large xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge"
	if !strings.HasPrefix(engine, "aurora") {
		add("m5 m5d m6g m6gd m6i m6id m7g r5 r5d r6g r6gd r6i r6id r7g", usual)
		add("t2 t3 t4g", "micro small medium large xlarge 2xlarge")
		return all
	}
	add("r5 r6g r6i r7g r7i r8g x2g", usual)
	add("r5 r6i r7i r8g", "24xlarge")
	add("r4", "large xlarge 2xlarge 4xlarge 8xlarge 16xlarge")
	add("r6gd", "xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge")
	add("t3 t4g", "medium large")
	if isMySQL(engine) {
		add("r3", "large xlarge 2xlarge 4xlarge 8xlarge")
		add("t2", "small medium")
		add("t3", "small")
	}
	return append(all, "db.serverless")
}

func unsupportedClass(class, engine string) error {
	if !strings.HasPrefix(class, "db.") {
		return invalidValue("Invalid DB instance class: %s", class)
	}
	return invalidCombination("RDS does not support creating a DB instance with the following combination: DBInstanceClass=%s, Engine=%s.", class, engine)
}

// describeOrderableOptions lists one option for each version and class of an engine.
func describeOrderableOptions(r *sim.Request, in *sdk.DescribeOrderableDBInstanceOptionsInput) (*sdk.DescribeOrderableDBInstanceOptionsOutput, error) {
	engine := val(in.Engine)
	if _, err := findRelease(engine, ""); err != nil {
		return nil, err
	}
	offered := slices.DeleteFunc(classes(engine), func(class string) bool { return cmp.Or(val(in.DBInstanceClass), class) != class })
	var ids []string
	for _, s := range allSeries {
		for _, version := range s.releases {
			if s.engine == engine && cmp.Or(val(in.EngineVersion), version) == version {
				for _, class := range offered {
					ids = append(ids, version+"/"+class)
				}
			}
		}
	}
	slices.Sort(ids)
	items, next, err := pageUpTo(maxOrderableRecords, r, ids, in.Marker, in.MaxRecords, func(id string) *types.OrderableDBInstanceOption {
		version, class, _ := strings.Cut(id, "/")
		return &types.OrderableDBInstanceOption{Engine: &engine, EngineVersion: &version, DBInstanceClass: &class, Vpc: new(true), SupportsStorageEncryption: new(true)}
	})
	return &sdk.DescribeOrderableDBInstanceOptionsOutput{OrderableDBInstanceOptions: items, Marker: next}, err
}
