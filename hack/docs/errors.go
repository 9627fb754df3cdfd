package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type errorTable struct {
	Service string
	Rows    []errorRow
}

type errorRow struct{ Error, Class, Patience, Cure, Source string }

func errorTables() []errorTable {
	var tables []errorTable
	for _, t := range slices.Concat(aws.ErrorTables(), gcp.ErrorTables()) {
		table := errorTable{Service: t.Service}
		for _, r := range t.Rows {
			row := errorRow{Error: describeError(r), Class: r.Class.String(), Cure: r.Cure, Source: r.Source}
			if r.Patience > 0 {
				row.Patience = duration.HumanDuration(r.Patience)
			}
			table.Rows = append(table.Rows, row)
		}
		tables = append(tables, table)
	}
	return tables
}

func describeError(r kind.ErrorRow) string {
	text := cmp.Or(quoted(r.Codes), "Any code")
	if len(r.Operations) > 0 {
		text += ", from " + quoted(r.Operations)
	}
	var statuses []string
	for _, status := range r.Statuses {
		statuses = append(statuses, strconv.Itoa(status))
	}
	if slices.Equal(r.Statuses, []int{0}) {
		text += ", in an operation"
	} else if len(statuses) > 0 {
		text += ", with HTTP " + strings.Join(statuses, " or ")
	}
	if r.Message != "" {
		text += `, saying "` + r.Message + `"`
	}
	return text
}

func quoted(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
