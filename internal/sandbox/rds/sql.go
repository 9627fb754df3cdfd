package rds

import (
	"slices"
	"strings"
)

// SQLServer is what a real server needs to stand behind a cluster.
type SQLServer struct {
	ResourceID, Engine       string
	User, Password, Database string
	// RestoredFrom is the resource id of the cluster whose snapshot it was made from, if any.
	RestoredFrom string
	// Serves says that it has a writer.
	Serves bool
}

// Behind returns the cluster with an endpoint.
func (s *Service) Behind(host string) (db SQLServer, found bool) {
	s.eachCluster(func(c *cluster) {
		if !strings.EqualFold(val(c.DB.Endpoint), host) {
			return
		}
		members := s.members(c)
		db, found = SQLServer{
			ResourceID: *c.DB.DbClusterResourceId, Engine: *c.DB.Engine, User: val(c.DB.MasterUsername), Password: c.Password, Database: val(c.DB.DatabaseName),
			RestoredFrom: c.RestoredFrom, Serves: len(members) > 0 && !slices.Contains([]string{creating, deleting}, members[0].Phase.Status),
		}, true
	})
	return db, found
}
