"""Invented notes, from the splitter to the assert stage. A mention is marked `{words|expected}`.

It is a problem, unless its words begin with `+` for a treatment, `=` for a test or `~` for a habit. What is expected
is the assertion if that is not `present`, then the status; `-` stands for neither.
"""

import re

import pytest

from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.mentions.gold import gold_spans
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker
from conch_tools.qualifiers.assertion.rules import load_rules
from conch_tools.qualifiers.assertion.stage import assert_spans

MARK = re.compile(r"\{([+=~]?)([^|{}]+)\|([^{}]+)\}")
LABELS = {"": "problem", "+": "treatment", "=": "test", "~": "social"}
SECTIONS = [
    "Allergies: {+sulfa|allergy}\nScheduled Meds:\n{+heparin|-} 5000 units",
    "Allergies: {+sulfa|allergy}\n\nBegan {+cefepime|-} overnight.",
    "Allergies: {+sulfa|allergy}\nShe was begun on {+cefepime|-} overnight.",
    "Allergies: {+sulfa|allergy}\nAbx: {+cefepime|-}",
    "Allergies: {+sulfa|allergy}\n{+Cefepime|-} 1 g IV q8h",
    "Allergies: {+sulfa|allergy}. Takes {+aspirin|-}.",
    "Allergies: {+sulfa|allergy}. Meds: {+aspirin|-}.",
    "Allergies: {+sulfa|allergy}     Wt: 70 kg     Anticoagulant: {+warfarin|-}",
    "Allergies: {+sulfa|allergy}. He was given {+morphine|-} by the medics.",
    "Allergies: {+Sulfa|allergy} (rash)\n{+Codeine|allergy} (nausea and vomiting as a child)",
    "ALLERGIES:\n{+Sulfa|allergy}\n{+Codeine|allergy}\n\nDrips running\n{+propofol|-}",
    "ALLERGIES:\n\n{+Sulfa|allergy}\n\n{+Codeine|allergy}\n\nINPATIENT ORDERS OF NOTE:\n\n{+propofol|-}",
    "Allergies:\n- {+Sulfa|allergy}\n- {+Codeine|allergy}\n{+Lasix|-} was given at noon",
    "Allergies:\n  Medication: {+sulfa|allergy}\n  Other: {+iodine|allergy}\nPump: {+insulin|-}",
    "Allergies:\n{+Codeine|allergy}\n----------\n{+propofol|-}",
    "Allergies\n=========\n{+Codeine|allergy}",
    "Allergies: NKDA\n{+Lasix|-}",
    "Allergies: No Known Allergies / Adverse Drug Reactions\n{+Lasix|-}",
    "Allergies (2) Active      Reaction\n{+codeine|allergy}      itching",
    "Allergies as of 03/02/2024\n{+codeine|allergy}",
    "Allergies and Adverse Reactions\n{+codeine|allergy}",
    "ALL: {+PCN|allergy}, {+sulfa|allergy}",
    "Plan:\nALL: continue {+imatinib|-}",
    "Drug Allergies/Sensitivities: {+codeine|allergy}",
    "Wt 70 kg   Allergy: {+codeine|allergy}",
    "Allergies: {+penicillin|allergy} (tolerates {+cefazolin|-}), {+sulfa|allergy}",
    "Plan:\n- Allergies: continue {+loratadine|-}\n- {+Lasix|-} daily",
    "PMH:\nAsthma\nAllergies\n{+Appendectomy|-}",
    "Fam Hx:\n{Melanoma|someone_else}\n\nWorkup so far:\n{Anemia|-} on labs",
    "Family History:\nMother: {gout|someone_else}\n\nFather: {stroke|someone_else}\n\nGen: {pallor|-}",
    "FH: {gout|someone_else}\nToday she has a bad {cough|-}",
    "FHx: Diabetes: mother\n{Stroke|someone_else}: father",
    "Family history: {gout|someone_else} Social history: {~smoker|current} Impression: {sepsis|-}",
    "Mother: {lupus|someone_else}. {Asthma|someone_else} too.",
    "Historian: mother     Complaint: {fever|-}",
]
LISTS = [
    "Denies:\n{fever|absent}\n{chills|absent}\n\n{Cough|-} is worse.",
    "Denies:\n{fever|absent}\nReports:\n{cough|-}",
    "Denies:\n{fever|absent}\nHas had a {cough|-} since Monday.",
    "Denies:\n  Resp:\n    {cough|absent}\n  GI: {nausea|absent}\nHas {gout|-}",
    "Negative for the following:\n\n1. {rash|absent}\n\n2. {fever|absent}\nAssessment: {gout|-}",
    "Denies: • {fever|absent} • {chills|absent}",
    "Pertinent negatives\n{dysuria|absent}\n{hematuria|absent}",
    "Seek care right away if you notice:\n* {bleeding|hypothetical}\n* {fever|hypothetical}\nYou have {gout|-}.",
    "Call us for\n- {swelling|hypothetical}",
    "Discontinued medications:\n{+Lasix|stopped} 20 mg\n{+Plavix|stopped} 75 mg\nNew medications:\n{+Bumex|-} 1 mg",
    "Held meds: {+metformin|stopped}, {+lisinopril|stopped}",
    "STOP taking these medications\n  {+Mobic|stopped} 15 mg\n  Commonly known as: {+meloxicam|stopped}",
    "STOP taking:\n- {+Mobic|stopped}. Use {+Tylenol|-} instead.\n- {+Advil|stopped} (replaced with {+Celebrex|-})",
    "Meds:\n{+Lasix|-}\n\nON HOLD\n{+Eliquis|stopped}\n{+Plavix|stopped}",
    "Medications to avoid:\n- {+NSAIDs|avoid}",
    "Prior to admission medications:\n- {+aspirin|-}",
    "No fracture:\n- {+ibuprofen|-} for {pain|-}",
    "No complaints\n- {cough|-} last week",
    "Possible {UTI|possible}\n- {dysuria|-}",
    "Lasix stopped:\n- {+Bumex|-} 1 mg",
]
TABLES = [
    "Allergen\tReaction\n{+Sulfa|allergy}\t{Rash|-}",
    "Drug        Reaction     Severity\n{+Codeine|allergy}     itch         mild",
    "| Problem | Relation |\n|---|---|\n| {Gout|someone_else} | Aunt |\n| {Stroke|absent} | Neg Hx |",
    "Diagnosis\tPOA\n{Sepsis|-}\tYes\n{Ileus|-}\tNo",
    "Symptom     Yes   No\n{Fever|-}       X\n{Cough|absent}             X",
    "Symptom\tYes\tNo\n{Fever|-}\t[x]\t[ ]\n{Cough|absent}\t[ ]\t[x]",
    "{Edema|absent}\tNone\tNone\n{Pain|-}\tYes\tNo",
    "No {rash|absent}     {Edema|-} 2+",
    "Medication\tSig\tStatus\n{+Lasix|stopped}\tTake 1 daily. With food.\tDiscontinued\n{+Bumex|-}\t1 daily\tActive",
    "Stopped     {+Percocet|stopped}\nContinue    {+Colace|-}",
    "Mother\tDeceased\t71\t{Lymphoma|someone_else}",
]
FORMS = [
    "[ ] {Fever|absent} [x] {Cough|-} [] {Rash|absent}",
    "☐ {Fever|absent}   ☑ {Cough|-}\n□ {Rash|absent}",
    "( ) {Fever|absent}  (X) {Cough|-}",
    "{Fever|absent} [ ]  {Cough|-} [X]",
    "Symptoms: [x] {Cough|-}  [ ] {Fever|absent}",
    "{Fever|absent}: [ ] Yes [x] No   {Cough|-}: [x] Yes [ ] No",
    "{Fever|absent}: Yes ☐ No ☒",
    "☐ Yes ☒ No   {Fever|absent}",
    "{Fever|possible}  ☐ Yes  ☐ No",
    "Do you {~smoke|former}?\n[ ] Never\n[x] Former\n[ ] Current",
    "___ {Fever|absent}   _X_ {Cough|-}",
    "Plan:\n[ ] {=CBC|-} in the morning",
    "ROS: -{fever|absent}, +{cough|-}, -{sore throat|absent}",
    "+ {fatigue|-}, - {fever|absent}",
    "Problems:\n-{gout|-}\n- {asthma|-}",
    "Soft, °{guarding|absent} °{masses|absent}, 2° {burn|-}",
    "(-) {fever|absent}  (+) {cough|-}  (-) {rash|absent}",
    "{Necrosis|absent}:\n   Not identified\n{Ulceration|-}:\n   Present",
    "Any {chest pain|absent} or {dizziness|absent} at rest?\nNo",
    "Q: Have you had a {fall|absent}?\nA: No",
    "{Falls|absent}: pt denies",
    "{Headache|absent} ........ no",
    "{fever|absent} N / {weight loss|-} Y",
    "Drugs for {diabetes|-}: none",
    "{NKDA|absent}",
]
SCOPES = [
    "No {rash|absent}, 2 weeks of {itching|-}.",
    "Denies {fever|absent}, one episode of {syncope|-}.",
    "No {fever|absent} and three days of {diarrhea|-}.",
    "No {wheeze|absent}, {cough|-} is improving.",
    "Though there is no {fracture|absent}, {swelling|-} persists.",
    "No {fever|absent} (Tmax 37.2 with Tylenol) or {chills|absent}.",
    "{Deep vein thrombosis|absent} ({DVT|absent}) was ruled out.",
    "{Heart failure|possible} ({CHF|possible}) is unlikely.",
    "{Sepsis|possible} cannot be definitively ruled out.",
    "{Lymphoma|possible} has not been fully excluded.",
    "We cannot entirely exclude {abscess|possible}.",
    "We have ruled out {stroke|absent} and {seizure|absent}.",
    "{Lupus|possible} is also being considered.",
    "{Vasculitis|possible} is still a possibility.",
    "Anemia may be related to his {Crohn disease|-}.",
    "r\\o {MI|possible}",
    "She has never had a {seizure|absent}.",
    "There was not any {pallor|absent}, {jaundice|absent} or {cyanosis|absent}.",
    "She was never prescribed {+insulin|absent}, and wasn't given {+steroids|absent}.",
    "Should {swelling|hypothetical} develop, call.",
    "Educated about the symptoms of {stroke|hypothetical}.",
    "{VTE|hypothetical} ppx: {+enoxaparin|-}",
    "{=Nitrite|-}: negative. {=Troponin|-} was not detected. No {fever|absent}, {=WBC|-} 9.",
    "Her sister has {lupus|someone_else} while she has {psoriasis|-}.",
    "My wife had {flu|someone_else} and now I've got a {fever|-}.",
    "Taught mother about {+nebulizers|-}.",
    "{Chest pain|-}, mother at bedside.",
    "His sister, who has {epilepsy|someone_else}, drives him.",
    "{Gout|someone_else} (father), {asthma|someone_else} in an aunt",
    "{Sepsis|-}. " + "and so on " * 98 + "she denies {chest pain|absent} or {fever|absent} at any time",
]
STATUSES = [
    "{+Lasix|stopped} 40 mg PO BID - held for AKI",
    "{+Eliquis|stopped} 5 mg twice daily (discontinued)",
    "Continue {+aspirin|-}, stopped {+Plavix|stopped}.",
    "On {+aspirin|-} and previously failed {+Plavix|stopped}.",
    "Hold {+Lasix|stopped}, {+Aldactone|stopped} and {+Cozaar|stopped}.",
    "Stop {+naproxen|stopped}, {+Tylenol|-} as needed.",
    "He has failed {+Zoloft|stopped} 100 mg and {+Paxil|stopped}.",
    "Finished 7 days of {+Keflex|stopped}.",
    "{+Coumadin|stopped} was switched to {+Eliquis|-}.",
    "We switched {+Coumadin|stopped} to {+Eliquis|-}.",
    "{+Lasix|-} was changed to 40 mg PO daily.",
    "Change {+Lasix|-} to PO.",
    "{+Metoprolol|-} 25 mg, hold for SBP < 90.",
    "Stop {+lamotrigine|-} if a {rash|hypothetical} appears.",
    "Do not stop {+Brilinta|-}.",
    "Don't take {+Advil|avoid} or {+Aleve|avoid}; use {+Tylenol|-}.",
    "I don't take {+aspirin|absent}.",
    "{+Beta blockers|avoid} are contraindicated.",
    "Avoid {+morphine|avoid} while on {+naltrexone|-}.",
    "Plan: no {+NSAIDs|avoid}. No {+antibiotics|absent} needed.",
    "{+Zosyn|hypothetical} if febrile.",
    "{~Smokes|current} a pack a day, denies {~alcohol|absent never}.",
    "{~Ex-smoker|former}, {~drinks|current} socially.",
    "Quit {~smoking|former} in 2001 but still {~drinks|current}.",
    "{~Smokes|current} daily, quit {~alcohol|former}.",
    "{~Tobacco|former}: 1 ppd x 20 years, quit 2012",
    "{~Tobacco|absent never} use: never",
    "{~Alcohol use|former}: Not Currently",
    "No {~cigarettes|former} since May.",
    "She no longer {~drinks|former}.",
    "Lifelong {~nonsmoker|absent never}.",
    "Denies current {~tobacco use|absent}.",
    "Advised to quit {~smoking|current}.",
    "Her husband {~smokes|someone_else}.",
]
OTHERS = [
    "PROCEDURE: The {+anastomosis|-} was completed, and {+heparin|stopped} was discontinued.",
    "No contraindication to {+thrombolysis|-}; a poor candidate for {+surgery|avoid}.",
    "A 20 pack-year history of {~smoking|current}.",
    "Rare {~alcohol|current} and quit {~smoking|former} ten years ago.",
    "{+Flomax|stopped} 0.4 mg was begun last month. Stopped by urology. {+Proscar|-} continues.",
    "{+Flomax|-} daily. Stopped {+Proscar|stopped}.",
    "{~Tobacco|former}: 20 pack-years. Quit in 1990.",
    "Plan:\nAdmit\nHold home meds\n{+Lasix|-} 40 mg IV",
    "Allergies and adverse reactions\nCausative agent: {+Amoxicillin|allergy}\n"
    "Description of reaction: rash\nCausative agent: {+Codeine|allergy}",
    "Known {+penicillin|allergy} and {+sulfa|allergy} allergies.",
    "Coded Allergies:\n     {+Penicillins|allergy} (Verified Allergy, Severe, HIVES, 3/2/21)\n"
    "     {+codeine|allergy} (Verified Adverse Reaction, Mild)",
    "Allergies:\nDrug: {+morphine|allergy}\nFood: {+shellfish|allergy}\nOther: {+tape|allergy}",
    "Born to a 28 yo G2P1 mother, now with {jaundice|-}.",
    "When to call the doctor\n• {Fever|hypothetical} over 101\n• {Bleeding|hypothetical}",
    "WHEN SHOULD YOU CALL FOR HELP?\n- {Chest pain|hypothetical}",
    "Contact a health care provider if:\nYou have a {fever|hypothetical}.\n"
    "You have {pain|hypothetical} that does not get better with medicine.\nYou {vomit|hypothetical}.",
    "Risks discussed: {bleeding|hypothetical}, {infection|hypothetical}",
    "Will watch closely for {withdrawal|hypothetical}.",
    "Holding home {+metformin|stopped}, {+glipizide|stopped} while inpatient.",
    "S/p 7 days of {+ceftriaxone|stopped}.",
    "{+Zosyn|stopped} narrowed to {+ceftriaxone|-}.",
    "Medications Discontinued During This Encounter\nMedication\tReason\n• {+lisinopril|stopped} 10 mg\tSide effects",
    "[DISCONTINUED] {+lisinopril|stopped} 10 mg",
    "Consider stopping {+amlodipine|-}.",
    "Resume {+Eliquis|-}, which was held for surgery.",
    "{+Metformin|-} was held on admission and restarted at discharge.",
    "{Pneumonia|possible}?",
    "Return in two weeks for {diabetes|-}.",
    "{+Aspirin|-} daily. A {~former smoker|former}. No more {fever|absent}.",
]
WORDINGS = [
    "Completed treatment with {+Vancocin|stopped}. He should not be on {+metformin|avoid}.",
    "{Migraine|absent}: the patient denies\nDRUG REACTIONS:\n{+Codeine|allergy}",
    "{~Drinks|current} but quit {~smoking|former}. Held {+Lasix|stopped} and restarted {+Coreg|-}.",
    "Lungs: -{wheeze|absent}\nExt: -{edema|absent}",
    "This is likely {pneumonia|possible}. The {rash|-} is likely viral. {Gout|possible} is likely.",
    "Her {cough|-} is likely due to {asthma|possible}. It is possible that she has {angina|possible}.",
    "There is a possibility of {cancer|possible}. The findings suggested {ileus|possible}.",
    "{Myeloma|possible} is being ruled out. {Ischemia|possible} is difficult to exclude.",
    "He has not reported {fever|absent}. He does not appear to be in {distress|absent}.",
    "I have never suffered from {asthma|absent}. She was never given {+insulin|absent}.",
    "Avoid the use of {+Valium|avoid}. Unsuccessful trial of {+Lyrica|stopped}.",
    "Parents to apply {+Bactroban|-}. Gave mother a leaflet on {asthma|-}.",
    "No rash, a couple of days of {fever|-}; no cough, couple of {falls|-}.",
    "Though she denies {pain|absent}, {guarding|-} was seen.",
    "No {edema|absent}, {cyanosis|absent} is noted.",
    "{Embolism|possible} was never formally excluded. {Sepsis|possible} can't be safely ruled out.",
    "{Lupus|possible} is under consideration. {Gout|possible} is another possibility. {TB|possible} was queried.",
    "{Babesiosis|possible} and {malaria|possible} need to be excluded.",
    "We considered {meningitis|possible}. Cant r/o {typhoid|possible} or {dengue|possible}. r;o {MI|possible}",
    "Treated empirically for {cellulitis|possible}. {Uptake|-} is favored to be {dysplasia|possible}.",
    "Nothing suggests {dissection|absent}. I am not worried about {sepsis|absent}.",
    "No reason to suspect {stroke|absent}. After ruling out {MI|absent}, he left.",
    "{Stroke|absent}: no history of\n{Gout|absent}: none per patient\n{Asthma|absent}: patient says no",
    "Denies problems, in particular {headache|absent}. No contact with {TB|absent}.",
    "ROS -: {tinnitus|absent}, {vertigo|absent}",
    "Review of systems:\n-{N|absent}/{V|absent}/{D|absent}",
    "{Fever|-} {n|-}/{v|-}",
    "rrr no {m|absent}/r/g. abd {obese|-}",
    "{Not eating|-} and {absent reflexes|-}.",
    "She was not put on {+heparin|absent}. We did not start {+insulin|absent}. Never tried: {+lithium|absent}",
    "She decided against {+surgery|absent}. Too late for {+charcoal|absent}.",
    "If {=Hb|-} falls below 7, give {+blood|hypothetical}. If {=INR|-} rises we repeat {=CT|hypothetical}.",
    "Call if {=weight|-} or {=temperature|-} rises, or if {+the tube|-} leaks.",
    "Call if you have:\n- {=Temperature|-} over 101",
    "If hypotensive:\n- {+saline|hypothetical}",
    "Avoid {+pressors|avoid} if he is stable. Consider {=MRI|-}; consider {+Botox|hypothetical}.",
    "Counseled her on the early signs of {sepsis|hypothetical}. Taught to recognize {anaphylaxis|hypothetical}.",
    "It can provoke {seizures|hypothetical}. It is common to have {bruising|hypothetical}.",
    "Consent covered {scarring|hypothetical} and {numbness|hypothetical}. Screen for {cancer|hypothetical}.",
    "Seek emergency care for {bleeding|hypothetical}.",
    "RED FLAGS\n{Fever|absent}? no\n{Weight loss|-}? yes",
    "Intimate partner abuse and {depression|-}.",
    "Like her mother she has {asthma|-}. His father has gout although he has {lupus|-}.",
    "Reminded father about {+amoxicillin|-}. Took his wife's {+Lasix|-}.",
    "Informed pt and daughter of {the mass|-}. FOB has {sickle trait|someone_else}.",
    "Her son had a clot, so we sent {=protein C|-}.",
    "On the list but NOT taking:\n- {+Fosamax|stopped}",
    "On our list but no longer taking:\n{+Zantac|stopped}",
    "Stop for good: {+codeine|stopped}, {+Zocor|stopped}",
    "Has failed trials of {+Lyrica|stopped}, {+Elavil|stopped}, and {+Cymbalta|stopped}.",
    "Held {+Lasix|stopped}, and {+Coreg|-} was continued.",
    "{+Atenolol|stopped} 50 mg daily; discontinued. Do not restart {+Aricept|stopped}.",
    "{+Vfend|stopped} caused hallucinations and was changed to {+Cresemba|-}.",
    "Given {+cefdinir|stopped} for otitis, which the parents stopped.",
    "{+Protonix|-} in place of {+Pepcid|stopped}. Progressed through {+FOLFOX|stopped}.",
    "Drug\tStarted\tStopped\n{+Zyloprim|stopped}\tMay\tJune\n{+Micardis|-}\t2019\t-",
    "| {+Warfarin|stopped} | 2 mg Mon, 5 mg other days | Held, INR 5 |",
    "NO CHANGE:\n- {+Robaxin|-}",
    "Before d/c: {+Symbicort|-}",
    "She must never be given {+Haldol|avoid}. I do not recommend {+Reglan|avoid}. Steer clear of {+NSAIDs|avoid}.",
    "{+Tegretol|avoid} can worsen this and should be avoided.",
    "On Plavix, so no {+NSAIDs|avoid}. No {+estrogen|avoid} until tests are back. No {+statin|absent}.",
    "Plan: no {+Advil|avoid}, Aleve or other {+NSAIDs|avoid}. No {+steroids|absent} at this time.",
    "Do not take any of these without calling us:\n{+Flagyl|avoid}",
    "{+Vicodin|allergy} makes me itch. She reacts to {+neomycin|allergy}.",
    "Intolerant: {+timolol|allergy}\nAdded to allergy list: {+Zocor|allergy}",
    "[ ] {=CXR|-} at 2200",
    "Plan:\n[ ] ultrasound for {ascites|-}\n☐ {+Morphine|absent}",
    "{+Sensipar|-} 30 mg weekly (___)",
    "{~Cigarettes|former}   ☐ Never  ☒ Quit (year: 2009)  ☐ Current",
    "{~Alcohol|absent never} - Denies alcohol use",
    "{~Tobacco|former}\n  Former, quit more than 30 days ago",
    "Do you {~smoke|absent never} or live with someone who does: No",
    "{~Drugs|absent}: none at present",
    "A lifelong {~non-smoker|absent never}. Used to {~smoke|former}. Tried {~cannabis|former} once.",
    "He has not used {~heroin|former} for ten years.",
]


@pytest.fixture(scope="module")
def decide():
    chunker, rules = Chunker(FinderSettings()), load_rules(None)

    def decide(marked):
        mentions = [
            Mention(start := len(MARK.sub(r"\2", marked[: mark.start()])), start + len(mark[2]), LABELS[mark[1]])
            for mark in MARK.finditer(marked)
        ]
        spans = assert_spans(gold_spans([GoldNote("n", MARK.sub(r"\2", marked), mentions)], chunker), rules)
        return [(span["text"], f"{span['assertion']} {span['status']}") for span in spans]

    return decide


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "marked", [*SECTIONS, *LISTS, *TABLES, *FORMS, *SCOPES, *STATUSES, *OTHERS, *WORDINGS], ids=lambda note: note[:70]
)
def test_the_marked_mentions_get_their_assertion_and_status(decide, marked, newline):
    found = [
        (text, fact.replace("present", "").replace("None", "").strip() or "-")
        for text, fact in decide(marked.replace("\n", newline))
    ]
    assert found == [(mark[2], mark[3]) for mark in MARK.finditer(marked)]
