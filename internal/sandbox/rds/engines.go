package rds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// series is one major version of an engine.
type series struct {
	engine, major string
	// preferred is the release that the major version alone selects.
	preferred string
	// isDefault marks the series that an engine with no version gets.
	isDefault bool
	// releases are in ascending order.
	releases []string
}

// allSeries is in ascending order within each engine. It is a plausible
// catalogue, not the one that AWS offers today.
var allSeries = []series{
	{"aurora-mysql", "5.7", "5.7.mysql_aurora.2.11.4", false, auroraMySQL("5.7.mysql_aurora.2", 7, 12)},
	{"aurora-mysql", "8.0", "8.0.mysql_aurora.3.05.2", true, auroraMySQL("8.0.mysql_aurora.3", 1, 10)},
	{"aurora-postgresql", "11", "11.21", false, minors("11", 9, 21)},
	{"aurora-postgresql", "12", "12.16", false, minors("12", 4, 22)},
	{"aurora-postgresql", "13", "13.12", false, minors("13", 3, 23)},
	{"aurora-postgresql", "14", "14.9", false, minors("14", 3, 20)},
	{"aurora-postgresql", "15", "15.4", false, minors("15", 2, 15)},
	{"aurora-postgresql", "16", "16.4", true, minors("16", 1, 11)},
	{"aurora-postgresql", "17", "17.4", false, minors("17", 1, 7)},
	{"mariadb", "10.6", "10.6.19", false, minors("10.6", 7, 22)},
	{"mariadb", "10.11", "10.11.9", false, minors("10.11", 4, 13)},
	{"mariadb", "11.4", "11.4.4", true, minors("11.4", 3, 7)},
	{"mysql", "5.7", "5.7.44", false, minors("5.7", 33, 44)},
	{"mysql", "8.0", "8.0.39", true, minors("8.0", 28, 42)},
	{"mysql", "8.4", "8.4.3", false, minors("8.4", 3, 6)},
	{"postgres", "12", "12.16", false, minors("12", 2, 22)},
	{"postgres", "13", "13.12", false, minors("13", 3, 23)},
	{"postgres", "14", "14.9", false, minors("14", 1, 20)},
	{"postgres", "15", "15.4", false, minors("15", 2, 15)},
	{"postgres", "16", "16.4", true, minors("16", 1, 11)},
	{"postgres", "17", "17.4", false, minors("17", 1, 7)},
}

func minors(major string, first, last int) []string {
	var releases []string
	for minor := first; minor <= last; minor++ {
		releases = append(releases, fmt.Sprintf("%s.%d", major, minor))
	}
	return releases
}

func auroraMySQL(prefix string, first, last int) []string {
	var releases []string
	for minor := first; minor <= last; minor++ {
		releases = append(releases, minors(fmt.Sprintf("%s.%02d", prefix, minor), 0, 5)...)
	}
	return releases
}

// release is a position in allSeries.
type release struct{ series, index int }

func (r release) version() string { return allSeries[r.series].releases[r.index] }
func (r release) family() string  { return allSeries[r.series].family() }
func (s series) family() string   { return s.engine + s.major }

func (r release) compare(o release) int {
	return cmp.Or(cmp.Compare(r.series, o.series), cmp.Compare(r.index, o.index))
}

// upgradesTo reports whether to is a valid upgrade target. RDS offers no target
// that was released earlier than r. The sandbox has no dates, and keeps that rule
// only for the newest release of a series, which leads to the newest of each later one.
func (r release) upgradesTo(to release) bool {
	newest := func(r release) bool { return r.index == len(allSeries[r.series].releases)-1 }
	return allSeries[r.series].engine == allSeries[to.series].engine && r.compare(to) < 0 && (!newest(r) || newest(to))
}

// findRelease resolves a full version, a major version, or none.
func findRelease(engine, version string) (release, error) {
	known := false
	for i, s := range allSeries {
		if s.engine != engine {
			continue
		}
		known = true
		full := version
		if version == s.major || version == "" && s.isDefault {
			full = s.preferred
		}
		if index := slices.Index(s.releases, full); index >= 0 {
			return release{i, index}, nil
		}
	}
	if !known {
		return release{}, invalidValue("Invalid DB engine: %s", engine)
	}
	return release{}, noSuchVersion(engine, version)
}

func noSuchVersion(engine, version string) error {
	return invalidCombination("Cannot find version %s for %s", version, engine)
}

func isFamily(family string) bool {
	return slices.ContainsFunc(allSeries, func(s series) bool { return s.family() == family })
}

// isMySQL is true of MariaDB too.
func isMySQL(engineOrFamily string) bool { return !strings.Contains(engineOrFamily, "postgres") }

func logTypes(engine string) []string {
	if isMySQL(engine) {
		return []string{"audit", "error", "general", "iam-db-auth-error", "instance", "slowquery"}
	}
	return []string{"iam-db-auth-error", "instance", "postgresql", "upgrade"}
}

func (s *Service) describeEngineVersions(r *sim.Request, in *sdk.DescribeDBEngineVersionsInput) (*sdk.DescribeDBEngineVersionsOutput, error) {
	var ids []string
	found := map[string]release{}
	for i, major := range allSeries {
		if cmp.Or(val(in.Engine), major.engine) != major.engine || cmp.Or(val(in.DBParameterGroupFamily), major.family()) != major.family() {
			continue
		}
		preferred, _ := s.offeredRelease(major.engine, major.major) // Every series has a default.
		for index, version := range major.releases {
			isDefault := index == preferred.index && (major.isDefault || in.EngineVersion != nil || in.DBParameterGroupFamily != nil)
			exact := version == val(in.EngineVersion)
			partial := in.EngineVersion == nil || strings.HasPrefix(version, *in.EngineVersion+".")
			listed := val(in.IncludeAll) || !s.retired(release{i, index})
			if listed && (exact || partial && (isDefault || !val(in.DefaultOnly))) {
				id := fmt.Sprintf("%02d/%03d", i, index)
				ids, found[id] = append(ids, id), release{i, index}
			}
		}
	}
	ids, err := filter(ids, in.Filters, map[string]func(string) []string{
		"engine":                    func(id string) []string { return []string{allSeries[found[id].series].engine} },
		"engine-version":            func(id string) []string { return []string{found[id].version()} },
		"db-parameter-group-family": func(id string) []string { return []string{found[id].family()} },
	})
	if err != nil {
		return nil, err
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.DBEngineVersion { return s.showRelease(found[id]) })
	return &sdk.DescribeDBEngineVersionsOutput{DBEngineVersions: items, Marker: next}, err
}

func (s *Service) showRelease(r release) *types.DBEngineVersion {
	own := allSeries[r.series]
	v := &types.DBEngineVersion{
		Engine: &own.engine, EngineVersion: new(r.version()), MajorEngineVersion: &own.major,
		DBParameterGroupFamily: new(r.family()), Status: new(available), ExportableLogTypes: logTypes(own.engine),
	}
	if s.retired(r) {
		v.Status = new("deprecated")
	}
	for i, major := range allSeries {
		for index, version := range major.releases {
			if to := (release{i, index}); r.upgradesTo(to) && !s.retired(to) {
				v.ValidUpgradeTarget = append(v.ValidUpgradeTarget,
					types.UpgradeTarget{Engine: &own.engine, EngineVersion: &version, IsMajorVersionUpgrade: new(i != r.series)})
			}
		}
	}
	return v
}
