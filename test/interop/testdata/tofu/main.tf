# One of each resource type that the sandbox serves.
#
# The provider sleeps for 30 s after it creates or deletes a cluster or an instance. So that
# those sleeps overlap, whatever needs a cluster uses one that the test made beforehand.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "endpoint" { type = string }
variable "cluster" { type = object({ id = string, arn = string }) }
variable "offered_share" { type = string }

provider "aws" {
  skip_metadata_api_check = true
  max_retries             = 1
  endpoints {
    ec2            = var.endpoint
    iam            = var.endpoint
    kms            = var.endpoint
    ram            = var.endpoint
    rds            = var.endpoint
    secretsmanager = var.endpoint
    sts            = var.endpoint
  }
}

locals {
  tags = { team = "shop", "cost centre" = "a/b=c" }
}

# IAM

resource "aws_iam_policy" "export" {
  name        = "export"
  path        = "/shop/"
  description = "Writes exports"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["s3:PutObject"], Resource = "arn:aws:s3:::shop exports/*" }]
  })
  tags = local.tags
}

resource "aws_iam_role" "export" {
  name                 = "export"
  path                 = "/shop/"
  description          = "Lets RDS write exports"
  max_session_duration = 7200
  permissions_boundary = aws_iam_policy.export.arn
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "rds.amazonaws.com" } }]
  })
  tags = local.tags
}

resource "aws_iam_role_policy_attachment" "export" {
  role       = aws_iam_role.export.name
  policy_arn = aws_iam_policy.export.arn
}

resource "aws_iam_role_policy" "export" {
  name = "use-key"
  role = aws_iam_role.export.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["kms:Decrypt", "kms:GenerateDataKey*"], Resource = "*" }]
  })
}

resource "aws_iam_user" "reports" {
  name = "reports"
  tags = local.tags
}

resource "aws_iam_user_policy_attachment" "reports" {
  user       = aws_iam_user.reports.name
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_iam_access_key" "reports" {
  user   = aws_iam_user.reports.name
  status = "Inactive"
}

# KMS

resource "aws_kms_key" "orders" {
  description             = "Encrypts orders"
  enable_key_rotation     = true
  deletion_window_in_days = 7
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { AWS = "arn:aws:iam::123456789012:root" }, Action = "kms:*", Resource = "*" }]
  })
  tags = local.tags
}

resource "aws_kms_alias" "orders" {
  name          = "alias/shop/orders"
  target_key_id = aws_kms_key.orders.key_id
}

# RDS

resource "aws_db_subnet_group" "private" {
  name       = "private"
  subnet_ids = ["subnet-0a", "subnet-0b"]
  tags       = local.tags
}

resource "aws_rds_cluster_parameter_group" "orders" {
  name   = "orders"
  family = "aurora-postgresql16"
  parameter {
    name         = "rds.logical_replication"
    value        = "1"
    apply_method = "pending-reboot"
  }
  tags = local.tags
}

resource "aws_db_parameter_group" "member" {
  name   = "member"
  family = "aurora-postgresql16"
  parameter {
    name  = "work_mem"
    value = "8192"
  }
  tags = local.tags
}

resource "aws_rds_cluster" "orders" {
  cluster_identifier                  = "orders"
  engine                              = "aurora-postgresql"
  engine_version                      = "16"
  database_name                       = "orders"
  master_username                     = "app"
  manage_master_user_password         = true
  db_subnet_group_name                = aws_db_subnet_group.private.name
  db_cluster_parameter_group_name     = aws_rds_cluster_parameter_group.orders.name
  vpc_security_group_ids              = ["sg-0a"]
  backup_retention_period             = 7
  preferred_backup_window             = "02:00-03:00"
  preferred_maintenance_window        = "sun:04:00-sun:05:00"
  storage_encrypted                   = true
  iam_database_authentication_enabled = true
  enabled_cloudwatch_logs_exports     = ["postgresql"]
  skip_final_snapshot                 = true
  serverlessv2_scaling_configuration {
    min_capacity = 0.5
    max_capacity = 4
  }
  tags = local.tags
}

resource "aws_rds_cluster_instance" "member" {
  identifier              = "member"
  cluster_identifier      = var.cluster.id
  engine                  = "aurora-postgresql"
  instance_class          = "db.r6g.large"
  db_parameter_group_name = aws_db_parameter_group.member.name
  promotion_tier          = 2
  tags                    = local.tags
}

resource "aws_rds_cluster_role_association" "export" {
  db_cluster_identifier = var.cluster.id
  feature_name          = "s3Export"
  role_arn              = aws_iam_role.export.arn
}

resource "aws_db_cluster_snapshot" "nightly" {
  db_cluster_identifier          = var.cluster.id
  db_cluster_snapshot_identifier = "nightly"
  tags                           = local.tags
}

# RAM

resource "aws_ram_resource_share" "clones" {
  name                      = "clones"
  allow_external_principals = true
  tags                      = local.tags
}

resource "aws_ram_resource_association" "clones" {
  resource_share_arn = aws_ram_resource_share.clones.arn
  resource_arn       = var.cluster.arn
}

resource "aws_ram_principal_association" "guest" {
  resource_share_arn = aws_ram_resource_share.clones.arn
  principal          = "444455556666"
}

resource "aws_ram_resource_share_accepter" "offered" {
  share_arn = var.offered_share
}

# Secrets Manager

resource "aws_secretsmanager_secret" "token" {
  name                    = "shop/token"
  description             = "For the payment service"
  recovery_window_in_days = 0
  tags                    = local.tags
}

resource "aws_secretsmanager_secret_version" "token" {
  secret_id     = aws_secretsmanager_secret.token.id
  secret_string = "first"
}

# EC2

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
  tags                 = local.tags
}

resource "aws_subnet" "public" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1.0/24"
  availability_zone       = "us-east-1b"
  map_public_ip_on_launch = true
  tags                    = local.tags
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
  tags = local.tags
}

resource "aws_route_table_association" "public" {
  route_table_id = aws_route_table.public.id
  subnet_id      = aws_subnet.public.id
}

resource "aws_security_group" "db" {
  name        = "db"
  description = "The database"
  vpc_id      = aws_vpc.main.id
  ingress {
    protocol         = "tcp"
    from_port        = 5432
    to_port          = 5432
    cidr_blocks      = ["10.0.1.0/24", "10.0.2.0/24"]
    ipv6_cidr_blocks = ["2001:db8::/56"]
    description      = "Applications"
  }
  ingress {
    protocol  = "-1"
    from_port = 0
    to_port   = 0
    self      = true
  }
  tags = local.tags
}

resource "aws_vpc_security_group_egress_rule" "db" {
  security_group_id            = aws_security_group.db.id
  referenced_security_group_id = aws_vpc.main.default_security_group_id
  ip_protocol                  = "udp"
  from_port                    = 53
  to_port                      = 53
  description                  = "Names"
  tags                         = local.tags
}
