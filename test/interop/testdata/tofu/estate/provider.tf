terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  skip_metadata_api_check = true
  max_retries             = 1
}

# Trimtab has no kind for this, so it stays with OpenTofu.
resource "aws_secretsmanager_secret" "token" {
  name = "shop/token"
}
