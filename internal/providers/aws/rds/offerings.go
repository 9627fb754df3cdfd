package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// mostChoices bounds the valid values that a refusal lists.
const mostChoices = 12

// errNothingListed keeps an emulator's empty catalogue from passing for proof that a value is wrong.
var errNothingListed = errors.New("the endpoint lists none at all")

// offerings asks RDS what it offers, once for each question of a plan. Its methods
// return a refusal for a value that is wrong, and any other error for a look-up that failed.
type offerings struct {
	service
	peers *kind.Peers
}

// refusal is what a look-up has shown RDS to be sure to refuse. It has a type of
// its own because a failed look-up can be of the class Invalid too.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// choices lists values without repeats, and only the last ones of a long list.
func choices(values []string) string {
	values = slices.Compact(slices.Clone(values))
	if extra := len(values) - mostChoices; extra > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(values[extra:], ", "), extra)
	}
	return strings.Join(values, ", ")
}

// versions returns the engine versions that in selects. RDS answers an unknown
// value with an empty list or with an error, which both come back as none.
func (o offerings) versions(ctx context.Context, in sdk.DescribeDBEngineVersionsInput) ([]types.DBEngineVersion, error) {
	question := fmt.Sprintf("%q %q %q %t", value(in.Engine), value(in.EngineVersion), value(in.DBParameterGroupFamily), value(in.DefaultOnly))
	return kind.LookUp(o.peers, question, func() ([]types.DBEngineVersion, error) {
		if !value(in.DefaultOnly) {
			in.IncludeAll = new(true) // A cluster may run a deprecated version.
		}
		found, err := aws.Collect(ctx, sdk.NewDescribeDBEngineVersionsPaginator(o.api, &in),
			func(page *sdk.DescribeDBEngineVersionsOutput) []types.DBEngineVersion { return page.DBEngineVersions })
		if aws.HasCode(err, "InvalidParameterValue", "InvalidParameterCombination") {
			return nil, nil
		}
		return found, err
	})
}

// engines names the engines that a cluster or an instance can have.
func (o offerings) engines(ctx context.Context) ([]string, error) {
	defaults, err := o.versions(ctx, sdk.DescribeDBEngineVersionsInput{DefaultOnly: new(true)})
	var engines []string
	for _, v := range defaults {
		if engine := value(v.Engine); protocol(engine) != "" {
			engines = append(engines, engine)
		}
	}
	if err == nil && engines == nil {
		err = errNothingListed
	}
	slices.Sort(engines)
	return engines, err
}

// release returns an engine's version. A prefix gives one that starts with it,
// and "" the default. Each row lists its upgrade targets, so the rows of a whole
// engine are large, and are read only when the narrow question finds nothing.
func (o offerings) release(ctx context.Context, engine, version string) (types.DBEngineVersion, error) {
	engine, version = strings.ToLower(engine), strings.ToLower(version)
	matches := func(v types.DBEngineVersion) bool { return hasVersionPrefix(value(v.EngineVersion), version) }
	narrow := sdk.DescribeDBEngineVersionsInput{Engine: &engine, EngineVersion: nonEmpty(&version)}
	if parseVersion(engine, version).onlyMajor() {
		narrow.DefaultOnly = new(true)
	}
	var listed []types.DBEngineVersion
	for _, in := range []sdk.DescribeDBEngineVersionsInput{narrow, {Engine: &engine}} {
		var err error
		if listed, err = o.versions(ctx, in); err != nil {
			return types.DBEngineVersion{}, err
		}
		if i := slices.IndexFunc(listed, matches); i >= 0 {
			return listed[i], nil
		}
	}
	if len(listed) > 0 {
		return types.DBEngineVersion{}, refuse("engineVersion %q is not a version of %s in this region: use one of %s", version, engine, nearVersions(engine, version, listed))
	}
	engines, err := o.engines(ctx)
	if err != nil || slices.Contains(engines, engine) {
		return types.DBEngineVersion{}, cmp.Or(err, errNothingListed)
	}
	return types.DBEngineVersion{}, refuse("engine %q is not one that RDS offers in this region: use one of %s", engine, choices(engines))
}

// checkNotRetired refuses, for a new cluster, a version that only existing ones may run.
func (o offerings) checkNotRetired(ctx context.Context, release types.DBEngineVersion) error {
	if value(release.Status) != deprecated {
		return nil
	}
	engine, version := value(release.Engine), value(release.EngineVersion)
	listed, err := o.versions(ctx, sdk.DescribeDBEngineVersionsInput{Engine: &engine})
	if err != nil {
		return err
	}
	return refuse("engineVersion %q has been retired, and RDS makes no new database of it: give only a major version, or one of %s", version, nearVersions(engine, version, listed))
}

// hasVersionPrefix reports whether version starts with the whole parts of prefix.
func hasVersionPrefix(version, prefix string) bool {
	return prefix == "" || strings.HasPrefix(version+".", strings.ToLower(prefix)+".")
}

// nearVersions lists the available releases of version's major version, or else the major versions.
func nearVersions(engine, version string, listed []types.DBEngineVersion) string {
	var releases, majors []string
	for _, v := range listed {
		if value(v.Status) == deprecated {
			continue
		}
		major := majorOf(engine, value(v.EngineVersion))
		if majors = append(majors, major); major == majorOf(engine, version) {
			releases = append(releases, value(v.EngineVersion))
		}
	}
	if releases == nil {
		return choices(majors)
	}
	return choices(releases)
}

// checkUpgrade refuses a version that the running one cannot move to in one step.
func (o offerings) checkUpgrade(ctx context.Context, engine, running, to string) error {
	from, err := o.release(ctx, engine, running)
	if _, unlisted := errors.AsType[refusal](err); unlisted {
		return fmt.Errorf("RDS does not list the running version %s", running)
	}
	if err != nil {
		return err
	}
	var targets, near []string
	for _, target := range from.ValidUpgradeTarget {
		version := value(target.EngineVersion)
		if hasVersionPrefix(version, to) {
			return nil
		}
		if targets = append(targets, version); majorOf(engine, version) == majorOf(engine, to) {
			near = append(near, version)
		}
	}
	if _, err := o.release(ctx, engine, to); err != nil {
		return err
	}
	if near != nil {
		targets = near
	}
	if targets == nil {
		return refuse("engineVersion: RDS offers no upgrade from %s yet: restore that value", running)
	}
	return refuse("engineVersion: RDS cannot upgrade %s to %q: use one of %s", running, to, choices(targets))
}

// classes names the instance classes that in selects. It stops at the class that in names, if any.
func (o offerings) classes(ctx context.Context, in sdk.DescribeOrderableDBInstanceOptionsInput) ([]string, error) {
	return kind.LookUp(o.peers, fmt.Sprintf("classes %q %q %q", value(in.Engine), value(in.EngineVersion), value(in.DBInstanceClass)), func() ([]string, error) {
		var found []string
		for row, err := range aws.Rows(ctx, sdk.NewDescribeOrderableDBInstanceOptionsPaginator(o.api, &in),
			func(page *sdk.DescribeOrderableDBInstanceOptionsOutput) []types.OrderableDBInstanceOption {
				return page.OrderableDBInstanceOptions
			}) {
			if err != nil && !aws.HasCode(err, "InvalidParameterValue", "InvalidParameterCombination") {
				return nil, err
			}
			if class := value(row.DBInstanceClass); class != "" {
				if found = append(found, class); class == value(in.DBInstanceClass) {
					break
				}
			}
		}
		slices.Sort(found)
		return slices.Compact(found), nil
	})
}

// checkClass refuses a class that no version of the engine can have. It does not
// go by the version, because RDS lists no class for one that is deprecated and still runs.
func (o offerings) checkClass(ctx context.Context, path, engine, class string) error {
	engine = strings.ToLower(engine)
	found, err := o.classes(ctx, sdk.DescribeOrderableDBInstanceOptionsInput{Engine: &engine, DBInstanceClass: &class})
	if err != nil || slices.Contains(found, class) {
		return err
	}
	standard, err := o.release(ctx, engine, "")
	if err != nil {
		return err
	}
	offered, err := o.classes(ctx, sdk.DescribeOrderableDBInstanceOptionsInput{Engine: &engine, EngineVersion: standard.EngineVersion})
	switch {
	case err != nil || slices.Contains(offered, class):
		return err
	case offered == nil:
		return errNothingListed
	}
	return refuse("%s %q is not a class that RDS offers for %s in this region: use one of %s", path, class, engine, choices(nearClasses(class, offered)))
}

// nearClasses returns the offered sizes of class's family, such as r6g, or else the smallest usual size of each family.
func nearClasses(class string, offered []string) []string {
	family, _, _ := strings.Cut(strings.TrimPrefix(class, "db."), ".")
	for _, near := range []func(string) bool{
		func(c string) bool { return strings.HasPrefix(c+".", "db."+family+".") },
		func(c string) bool { return strings.HasSuffix(c, ".large") || c == "db.serverless" },
	} {
		if found := slices.DeleteFunc(slices.Clone(offered), func(c string) bool { return !near(c) }); len(found) > 0 {
			return found
		}
	}
	return offered
}

// checkFamily refuses a parameter group family that no engine version has.
func (o offerings) checkFamily(ctx context.Context, family string) error {
	family = strings.ToLower(family)
	for _, defaultOnly := range []bool{true, false} {
		found, err := o.versions(ctx, sdk.DescribeDBEngineVersionsInput{DBParameterGroupFamily: &family, DefaultOnly: nonEmpty(&defaultOnly)})
		if err != nil || len(found) > 0 {
			return err
		}
	}
	if _, err := o.engines(ctx); err != nil {
		return err
	}
	return refuse("dbParameterGroupFamily %q is not one that RDS has: give the engine and its major version, such as aurora-postgresql16 or aurora-mysql8.0", family)
}

// snapshot reads the cluster snapshot that a restore names.
func (o offerings) snapshot(ctx context.Context, id string) (types.DBClusterSnapshot, error) {
	name := strings.ToLower(id)
	if _, rest, isARN := strings.Cut(name, ":cluster-snapshot:"); isARN {
		name = rest
	}
	if strings.Contains(name, ":") && !strings.HasPrefix(name, "rds:") {
		// It is an instance's snapshot, or AWS Backup's.
		return types.DBClusterSnapshot{}, errors.New("only RDS's own cluster snapshots are looked up")
	}
	return kind.LookUp(o.peers, id, func() (types.DBClusterSnapshot, error) {
		row, err := o.clusterSnapshot(ctx, id)
		if errors.Is(err, kind.ErrNotFound) {
			err = refuse("restoreFrom: the snapshot %q does not exist in this account and region: `aws rds describe-db-cluster-snapshots` lists those that do", id)
		}
		return row, err
	})
}
