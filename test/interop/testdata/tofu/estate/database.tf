module "network" {
  source   = "./network"
  for_each = toset(["shop.main"])
}

resource "aws_kms_key" "orders" {
  description         = "Encrypts orders"
  enable_key_rotation = true
}

resource "aws_kms_alias" "orders" {
  name          = "alias/orders"
  target_key_id = aws_kms_key.orders.key_id
}

resource "aws_db_subnet_group" "orders" {
  name       = "orders"
  subnet_ids = module.network["shop.main"].subnets
}

resource "aws_rds_cluster_parameter_group" "orders" {
  name   = "orders"
  family = "aurora-postgresql16"
  parameter {
    name  = "rds.force_ssl"
    value = "1"
  }
}

resource "aws_db_parameter_group" "member" {
  name   = "member"
  family = "aurora-postgresql16"
  parameter {
    name  = "work_mem"
    value = "8192"
  }
}

resource "aws_rds_cluster" "orders" {
  cluster_identifier              = "orders"
  engine                          = "aurora-postgresql"
  engine_version                  = "16"
  master_username                 = "app"
  master_password                 = "kept-by-opentofu"
  db_subnet_group_name            = aws_db_subnet_group.orders.name
  db_cluster_parameter_group_name = aws_rds_cluster_parameter_group.orders.name
  vpc_security_group_ids          = [module.network["shop.main"].group]
  storage_encrypted               = true
  kms_key_id                      = aws_kms_key.orders.arn
  skip_final_snapshot             = true
}

resource "aws_rds_cluster_instance" "orders" {
  count                   = 2
  identifier              = "orders-${count.index}"
  cluster_identifier      = aws_rds_cluster.orders.id
  engine                  = "aurora-postgresql"
  instance_class          = "db.r6g.large"
  db_parameter_group_name = aws_db_parameter_group.member.name
}

resource "aws_iam_role" "export" {
  name = "export"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "rds.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "export" {
  name = "use-key"
  role = aws_iam_role.export.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "kms:Decrypt", Resource = "*" }]
  })
}

resource "aws_iam_role_policy_attachment" "export" {
  role       = aws_iam_role.export.name
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_rds_cluster_role_association" "export" {
  db_cluster_identifier = aws_rds_cluster.orders.id
  feature_name          = "s3Export"
  role_arn              = aws_iam_role.export.arn
}

resource "aws_iam_user" "reports" {
  name = "reports"
}

resource "aws_iam_access_key" "reports" {
  user = aws_iam_user.reports.name
}

resource "aws_ram_resource_share" "clones" {
  name                      = "clones"
  allow_external_principals = true
}

resource "aws_ram_resource_association" "clones" {
  resource_share_arn = aws_ram_resource_share.clones.arn
  resource_arn       = aws_rds_cluster.orders.arn
}

resource "aws_ram_principal_association" "guest" {
  resource_share_arn = aws_ram_resource_share.clones.arn
  principal          = "444455556666"
}
