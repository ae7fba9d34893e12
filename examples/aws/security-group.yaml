# A CloudFormation template: the security group that EFA needs, and a placement group. docs/aws.md has the commands.
AWSTemplateFormatVersion: "2010-09-09"
Description: A security group and a cluster placement group for nodes with EFA.
Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
    Description: The cluster's VPC.
Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: EFA traffic between the members of this group
      VpcId: {Ref: VpcId}
  # A rule that names its own group has to be a resource of its own.
  FromMembers:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: {Ref: Group}
      IpProtocol: "-1"
      SourceSecurityGroupId: {Ref: Group}
  # EFA's traffic is not IP, so a rule for 0.0.0.0/0 does not let it out.
  ToMembers:
    Type: AWS::EC2::SecurityGroupEgress
    Properties:
      GroupId: {Ref: Group}
      IpProtocol: "-1"
      DestinationSecurityGroupId: {Ref: Group}
  Placement:
    Type: AWS::EC2::PlacementGroup
    Properties:
      Strategy: cluster
Outputs:
  SecurityGroup:
    Value: {Ref: Group}
  PlacementGroup:
    Value: {Ref: Placement}
