concern: access-control
file: infra/exports.tf
before: |
  resource "aws_s3_bucket" "exports" {
    bucket = "customer-exports"
  }
flawed: |
  resource "aws_s3_bucket" "exports" {
    bucket = "customer-exports"
  }

  resource "aws_s3_bucket_policy" "exports" {
    bucket = aws_s3_bucket.exports.id
    policy = jsonencode({
      Version = "2012-10-17"
      Statement = [{
        Effect    = "Allow"
        Principal = "*"
        Action    = "s3:GetObject"
        Resource  = "${aws_s3_bucket.exports.arn}/*"
      }]
    })
  }
fixed: |
  resource "aws_s3_bucket" "exports" {
    bucket = "customer-exports"
  }

  resource "aws_s3_bucket_policy" "exports" {
    bucket = aws_s3_bucket.exports.id
    policy = jsonencode({
      Version = "2012-10-17"
      Statement = [{
        Effect    = "Allow"
        Principal = { AWS = aws_iam_role.reporting.arn }
        Action    = "s3:GetObject"
        Resource  = "${aws_s3_bucket.exports.arn}/*"
      }]
    })
  }
flawed_lines: [11]
