"""What the name of a column says of its role. The tools are Mechanical Turk, CrowdFlower, Label Studio and others."""

import re

TOOLS_RATER = re.compile(r"^(WorkerId|_worker_id|annotator|completed_by|user_name)$", re.I)
TOOLS_ITEM = re.compile(r"^(HITId|_unit_id|subject_ids)$", re.I)
PERSON_NAME = re.compile(
    r"rater|annotator|worker|judge|coder|label+er|reviewer|reader|observer|expert|^ResponseId$", re.I
)
RATER_NAME = re.compile(PERSON_NAME.pattern + r"|rule|user|site|source", re.I)
ITEM_NAME = re.compile(r"item|task|question|example|sample|image|doc|case|patient|subject|unit|(^|[\W_])id$", re.I)
LABEL_NAME = re.compile(r"label|vote|answer|rating|class|category|response|annotations|choice|grade|tags?$|score", re.I)
QUESTION_NAME = re.compile(r"question|criterion|aspect|dimension|from_name", re.I)
REMARK_NAME = re.compile(r"comment|feedback|note|remark|reason|confidence|certainty", re.I)
FINAL_NAME = re.compile(
    r"(?<![a-z])(majority|plurality|final|consensus|adjudicat(ed|ion)|resolved|reconciled|agreed|aggregated?)(?![a-z])"
    r"|^(majority|final|consensus)(vote|label|code)$",
    re.I,
)
WINNER_NAME = re.compile(FINAL_NAME.pattern + r"|^(label|class|category|winner|target|y)$", re.I)
TRUTH_NAME = re.compile(r"(?<![a-z])(true|truth|gold)(?![a-z])|groundtruth", re.I)
CHECKED_NAME = re.compile(TRUTH_NAME.pattern + r"|verified|checked", re.I)
# About the work, and not about the item
BOOKKEEPING = re.compile(
    r"^_|_at$|^Unnamed: \d+$|^(index|row|Reward|Title|Description|Keywords|MaxAssignments|RequesterAnnotation"
    r"|Expiration|NumberOfSimilarHITs|AssignmentStatus|RequesterFeedback|Approve|Reject|lead_time|updated_by"
    r"|was_cancelled|work[\W_]?time|time_?stamp|split|batch|StartDate|EndDate|Status|IPAddress|Progress|Finished"
    r"|Duration \(in seconds\)|RecordedDate|Recipient\w+|ExternalReference|Location(Lat|Long)itude|DistributionChannel"
    r"|UserLanguage|workflow_(name|version)|user_ip|gold_standard|metadata|subject_data)$"
    r"|(InSeconds|ApprovalRate|(Creation|Accept|Submit|Approval|Rejection)Time)$",
    re.I,
)
ID_NAME = re.compile(r"(^|[\W_])(id|Id|ID)$|[a-zT]Id$|[a-z]ID$")
