# The IAM roles of a cluster, as a CloudFormation stack. docs/clusters.md has the command.
# Name the stack after `cluster_name` in cluster.yaml, and create it in the cluster's region.
AWSTemplateFormatVersion: "2010-09-09"
Description: Roles for a pagemill cluster

Parameters:
  Source:
    Description: SOURCE as BUCKET or BUCKET/FOLDER, with no s3:// and no slash at the end
    Type: String
    AllowedPattern: "[a-z0-9.-]+(/.*[^/])?"
  Out:
    Description: OUT, or a folder above several, in the same form
    Type: String
    AllowedPattern: "[a-z0-9.-]+(/.*[^/])?"
  Repository:
    Description: The image's repository in this account's ECR
    Type: String
    Default: pagemill

Resources:
  # For every node, and on EKS for the pods' service account.
  Data:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: !Sub ${AWS::StackName}-data
      Roles: [!Ref HeadRole, !Ref WorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Covers whole buckets, because region lookups and existence checks send no prefix.
          - Effect: Allow
            Action: s3:ListBucket
            Resource:
              - !Join ["", [!Sub "arn:${AWS::Partition}:s3:::", !Select [0, !Split [/, !Ref Source]]]]
              - !Join ["", [!Sub "arn:${AWS::Partition}:s3:::", !Select [0, !Split [/, !Ref Out]]]]
          # Includes the folder names themselves, because clients check whether a folder is a file.
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub arn:${AWS::Partition}:s3:::${Source}
              - !Sub arn:${AWS::Partition}:s3:::${Source}/*
              - !Sub arn:${AWS::Partition}:s3:::${Out}
              - !Sub arn:${AWS::Partition}:s3:::${Out}/*
          - Effect: Allow
            Action: [s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
            Resource: !Sub arn:${AWS::Partition}:s3:::${Out}/*

  Pull:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: !Sub ${AWS::StackName}-pull
      Roles: [!Ref HeadRole, !Ref WorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ecr:GetAuthorizationToken
            Resource: "*"
          - Effect: Allow
            Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
            Resource: !Sub arn:${AWS::Partition}:ecr:*:${AWS::AccountId}:repository/${Repository}

  # For Ray's autoscaler, on the head. It may change only instances tagged with this cluster's name.
  Autoscale:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: !Sub ${AWS::StackName}-autoscale
      Roles: [!Ref HeadRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ec2:DescribeInstances
            Resource: "*"
          - Effect: Allow
            Action: ec2:RunInstances
            Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition:
              StringEquals: {aws:RequestTag/ray-cluster-name: !Ref AWS::StackName}
          # The resources that a launch uses. Ray does not tag them, so there is no condition.
          - Effect: Allow
            Action: ec2:RunInstances
            Resource:
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:image/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:key-pair/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:network-interface/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:security-group/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:snapshot/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:spot-instances-request/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/*
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:volume/*
          - Effect: Allow
            Action: ec2:CreateTags
            Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition:
              StringEquals: {ec2:CreateAction: RunInstances}
          - Effect: Allow
            Action: [ec2:CreateTags, ec2:TerminateInstances]
            Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
            Condition:
              StringEquals: {aws:ResourceTag/ray-cluster-name: !Ref AWS::StackName}
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt WorkerRole.Arn
            Condition:
              StringEquals: {iam:PassedToService: ec2.amazonaws.com}
          # EC2 looks up the `resolve:ssm:` image with the caller's permissions.
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*
          # EC2 creates this role with the caller's permissions, at an account's first spot request.
          - Effect: Allow
            Action: iam:CreateServiceLinkedRole
            Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/spot.amazonaws.com/*
            Condition:
              StringEquals: {iam:AWSServiceName: spot.amazonaws.com}

  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-head
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ec2.amazonaws.com}}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-worker
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ec2.amazonaws.com}}

  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: !Sub ${AWS::StackName}-head
      Roles: [!Ref HeadRole]

  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: !Sub ${AWS::StackName}-worker
      Roles: [!Ref WorkerRole]
