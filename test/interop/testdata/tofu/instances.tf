# Stand-alone RDS. The provider sleeps for over a minute after it creates or deletes an
# instance, so the replica and the snapshot are of one that the test made beforehand.

variable "instance" { type = string }

resource "aws_db_instance" "shop" {
  identifier                          = "shop"
  engine                              = "postgres"
  engine_version                      = "16"
  instance_class                      = "db.m6g.large"
  multi_az                            = true
  db_name                             = "shop"
  username                            = "app"
  manage_master_user_password         = true
  storage_type                        = "gp3"
  allocated_storage                   = 400
  max_allocated_storage               = 1000
  iops                                = 15000
  storage_throughput                  = 600
  storage_encrypted                   = true
  db_subnet_group_name                = aws_db_subnet_group.private.name
  backup_retention_period             = 7
  backup_window                       = "02:00-03:00"
  maintenance_window                  = "sun:04:00-sun:05:00"
  iam_database_authentication_enabled = true
  enabled_cloudwatch_logs_exports     = ["postgresql"]
  skip_final_snapshot                 = true
  tags                                = local.tags
}

resource "aws_db_instance" "replica" {
  identifier          = "replica"
  replicate_source_db = var.instance
  instance_class      = "db.m6g.large"
  skip_final_snapshot = true
  tags                = local.tags
}

resource "aws_db_snapshot" "nightly" {
  db_instance_identifier = var.instance
  db_snapshot_identifier = "nightly"
  tags                   = local.tags
}
