"""Which attribute goes to which mention. All sentences here are invented.

`{d aspirin}` is a mention: d a treatment, t a test, p a problem, s social, o something else. After `=>` come each
mention's attributes, with `|` between the mentions.
"""

import pytest

CASES = """
{d metformin} 500 mg p.o. b.i.d. x 5 days => strength 500 mg; route p.o.; frequency b.i.d.; duration x 5 days
{d aspirin} 81 mg, {d Lasix} 40 mg IV and {d Plavix} => strength 81 mg | strength 40 mg; route IV |
{d Zofran} and 2 mg of {d morphine} => | strength 2 mg
{d Versed} 2 mg, 50 mcg of IV {d fentanyl} => strength 2 mg | strength 50 mcg; route IV
Given {d Lasix}, 1 g {d Ancef} => | strength 1 g
{d Lasix} 40 mg IV {d potassium} 20 mEq => strength 40 mg; route IV | strength 20 mEq
{d Flagyl} and IV {d Zosyn} => | route IV
a 7-day course of {d Keflex} => duration 7-day
{d aspirin} 81 mg, Zorblax 20 mg daily => strength 81 mg
{d aspirin} and 20 mg of Zorblax =>
{d lisinopril} increased from 20 to 40 mg => strength 40 mg
{d Lantus} from 84 units down to 60 units => dose 60 units
{d Tylenol} 650 mg q6h prn, max 3 g daily => strength 650 mg; frequency q6h prn
Maximum 4 g of {d Tylenol} =>
{d vancomycin} 1 g in 250 mL => strength 1 g
{d lisinopril}/{d HCTZ} 20/12.5 mg => strength 20 | strength 12.5 mg
{d aspirin} and {d Plavix} 81 mg and 75 mg => strength 81 mg | strength 75 mg
{d Percocet} 5/325 one q4h => strength 5/325; dose one; frequency q4h
{d Somac} 40 mg, 2 daily => strength 40 mg; dose 2; frequency daily
{d Citrucel} one daily => dose one; frequency daily
{d morphine} up to 4 mg => strength up to 4 mg
{d Lasix} 40 daily => strength 40; frequency daily
Takes 1. {d Lasix} 2. {d aspirin} 3. {d Plavix} => | |
{d KCl} 40 mEq PO x2 => strength 40 mEq; route PO; frequency x2
{d CABG} x3 in 2014 => time 2014
Once {d the cement} had set =>
{d a splint} for 3 weeks => duration for 3 weeks
{d Senna} Sig: Two (2) Tablet PO => dose Two (2) Tablet; form Tablet; route PO
{d nicotine patch} and {d IV fluids} and {d NC} => form patch | route IV |
{d edoxaban} 60mg od, {d simvastatin} 40 mg ON => strength 60mg; frequency od | strength 40 mg; frequency ON
{d Lasix} 40 mg on admission, {d Zofran} 4 mg on the ward => strength 40 mg | strength 4 mg
{d Eylea} 2 mg OD => strength 2 mg; side OD
{d Zorblax} 1 drop OD BID => dose 1 drop; form drop; frequency BID
{p drusen} OU, {p hyphema} OS and {p cataract} OD => side OU | side OS | side OD
{p opioid} OD =>
{d methotrexate}: 15 mg, Oral, {t qWeek} => strength 15 mg; route Oral; frequency qWeek |
{d Diamox} 500 mg, IV Push, Once => strength 500 mg; route IV Push; frequency Once
{d FINASTERIDE} 5MG MOUTH EVERY ACTIVE DAY => strength 5MG; route MOUTH; frequency EVERY ACTIVE DAY
{d latanoprost} 1 drop in the left eye at bedtime => dose 1 drop; form drop; frequency at bedtime
{d Vicodin} #25 and told to take one q4h => dose one; frequency q4h
{d warfarin} 5 mg on Mon, Wed and Fri => strength 5 mg; frequency Mon, Wed and Fri
{d MTX} 2016-19 => time 2016-19
Cut {d Basaglar} by 20% =>
{d glargine} 100 units/mL (3 mL) pen => strength 100 units/mL; form pen
{d ceftaroline} 400 mg in {d dextrose} 5% IVPB Q12H => strength 400 mg; route IVPB; frequency Q12H | strength 5%
{d metformin} 500 mg 1-0-1 => strength 500 mg; frequency 1-0-1
{t FVC} 72%, down 640 mL => result 72%
{t Pressure} came up to 104/60 => result 104/60
{t Aspirate} from 3/8 =>
{t AC} 27.9 cm => result 27.9 cm
{t PSV} 388 cm/s => result 388 cm/s
{d prednisolone} 30 mg daily 5/7 => strength 30 mg; frequency daily
{t The screen} for {p MRSA} was negative => result negative |
{t hCG} done on the same day came back as 15,000 => result 15,000
{p parasitemia} 11% {t flu}/{t covid} neg => | | result neg
{t HC} 162 mm 6% => result 162 mm
Zorb/{t INR} 14/1.1 =>
{t Temperature} Oral 36.6; {t Glucose}, fasting 95; {t Wt}; 172 lbs => result 36.6 | result 95 | result 172 lbs
{t A1c} - standardised 44 mmol/mol => result 44 mmol/mol
{t Sleep latency}: 4 min, {t ECG} 10 minutes after that => result 4 min |
{t ASA class} 3 and {t Gleason} 6; {t MMRC} grade 2 => result class 3 | result Gleason 6 | result grade 2
{t Height} 98th centile, {t hip flexion} 3-/5 => result 98th centile | result 3-/5
{t HBsAg} neg {t RPR} NR => result neg | result NR
{t MRI} raised the question =>
{p left ventricular hypertrophy} and {p L4/5 herniation} => site left ventricular | site L4
{t CT} in 7/93 => time 7/93
On 4/14/2007 she underwent {d a hysterectomy} under {d anesthesia} => time 4/14/2007 | time 4/14/2007
{d Ativan} prn q6h => frequency prn q6h
{t K} 5.3 mmol/L, {t Na} was 134 and {t Cr} of 1.2 => result 5.3 mmol/L | result 134 | result 1.2
{t hemoglobin} and {t hematocrit} 15.3 and 46.5 => result 15.3 | result 46.5
{t AST}/{t ALT} 45/60 => result 45 | result 60
{t Na}/{t K}/{t Cl} 134/4.1 => | |
{t BUN} and {t creatinine} 20/1.1 => result 20 | result 1.1
{t HR} and {t BP} 120/80 => | result 120/80
{t WBC} 8.1 with 68% {t neutrophils} 20% {t lymphs} => result 8.1 | result 68% | result 20%
{t neutrophils} 68% {t lymphs} 20% => result 68% | result 20%
Urine with 1+ {t protein} 3+ {t blood} => result 1+ | result 3+
Urine had 3+ {t blood} => result 3+
{t Lactate} 5.8 -> 3.4 -> 2.1 => result 5.8; result 3.4; result 2.1
{t Cr} fell from 2.1 to 1.4 => result 2.1; result 1.4
{t Calcium} 9.6 8.6 - 10.2 mg/dL => result 9.6
{t Troponin} 0.02 <0.04 ng/mL => result 0.02
{t K} 5.3 (ref 3.5-5.1) => result 5.3
{t TSH} normal range 0.4-4.0 =>
{t Glucose} 70-99 105 => result 105
{t Pulse}: [78-104] 88 => result 88
{t BP}: (102-128)/(58-76) 112/68 => result 112/68
Goal {t A1c} 7 =>
Call for {p chills} or {t a temperature} over 101 => |
{t potassium} 20 mEq daily =>
{t K} 4.0 Mg 2.0 => result 4.0
{t BP} 120/80 HR 88 => result 120/80
{t Cr} 3/14 1.2 => time 3/14; result 1.2
{t Cr} of 3/14 was 1.2 => time 3/14; result 1.2
{t CXR} 3/14 showed nothing => time 3/14
{t Mammogram} 2019; {t myelogram} 2020; {t laryngoscopy} 2021 => time 2019 | time 2020 | time 2021
{d L arthroplasty} at 0300; {t ECG} 14:05 => side L; time 0300 | time 14:05
{p Fever} on June 22nd => time June 22nd
{p Carcinoma}, T2 N0; {p CKD} stage IIIa => stage T2 N0 | stage stage IIIa
{t Weight} 67 yo; {p gout} in a 67-year-old; {d Tylenol} #3 daily => | | frequency daily
{p anterior chest wall pain} => site anterior chest wall
{t EF} rose from 25% to 40% => result 25%; result 40%
{t Width} grew from 2 to 4 cm => result 2; result 4 cm
{t PLT} 80 >50 mL => result 80
It left <10% {t stenosis} => result <10%
{t PAP} 40 mmHg <25 mmHg => result 40 mmHg
{t EF} 55% >50%; {t Cr} 1.1 <1.3 mg/dL; {t hCG} 2 <5 mIU => result 55% | result 1.1 | result 2
It showed 40% {t stenosis} => result 40%
{d digoxin} 1.2 mg/dL =>
{t MRI} 2019 => time 2019
{t BNP} 2010 => result 2010
{t Lactate} drawn at 1626 => time 1626
{t strength} 5/5 => result 5/5
{t hip flexion} was 4/5 => result 4/5
{t glucose} room 12; {t troponin} 3 sets; {t INR} 2 days ago; {t size} 2 x 3 cm => | | time 2 days ago |
Room 2014: {t Na} 140 => result 140
Order 1. {t sodium} 2. {t potassium} => |
{t CA} 125 was 35 => result 35
{t Her weight} this visit was 80 kg => result 80 kg
{t Bladder scan} 540 mL => result 540 mL
{t CT} 5 mm {p nodule} => |
{t CBC} and {t BMP} were normal => result normal | result normal
{t HIV} not detected => result not detected
{t Alk phos} elevated at 184 => result 184
{t The swab} for MRSA came back negative => result negative
a positive {t ANA} => result positive
no abnormal {t reflexes} =>
{t UA} negative for ketones => result negative
{t Viral load} 1.2E5 =>
{d Xanax}.5 mg =>
{t RR} 18, 98% RA; {t BP} 120/80, 72, 18; {t Temp} 98.6, 120/80 => result 18 | result 120/80 | result 98.6
{t Troponin} 0.04, 0.08 and 0.12 => result 0.04; result 0.08; result 0.12
{t BP} 138/80 sitting and 116/70 standing => result 138/80; result 116/70
{t Hgb} 8.1, 2 units given => result 8.1
{t Weight} up 3 kg to 80 kg; {t Hgb} decreased by 2 => result 80 kg |
{t Hgb}: normal 12-16; {t Hct} (normal 36-46) was 29 => | result 29
{d Lasix} 20 mg -> 40 mg daily => strength 40 mg; frequency daily
Increase {d lisinopril} 10 mg to 20 mg => strength 20 mg
{t Nitrite}, {t UA} Negative => result Negative |
{t Temperature} maximum of 101.4 => result 101.4
{t MRI} at the county hospital on 3/14/2024 => time 3/14/2024
{p an elevated troponin} of 0.4; {p a drop in Hgb} to 7; {p a drop in Hct} of 2 => result 0.4 | result 7 |
{d saline} plus 160 mg preservative free {d Depo-Medrol} => |
{t a scale} of 1 to 10 =>
No {t WBC}, 3 {t RBC} => | result 3
{t Mallampati} III => result III
{t Pulse} -88, {t base excess} -4, {t Na}-134 => | result -4 | result 134
{p severe right knee pain} => severity severe; site right knee; side right
{p chronic kidney disease stage 3b} => course chronic; site kidney; stage stage 3b
{d R TKA} and {d replacement of the hip} => side R | site hip
{t heart rate}, {d thyroid hormone} and {t MRI of the lumbar spine} => | | site lumbar spine
{o left kidney cyst} => site left kidney; side left
bilateral {p effusions}, L {p hemiparesis} => side bilateral | side L
lower back {p pain} => site lower back
{p swelling} and {p pain} in the left foot => site left foot; side left | site left foot; side left
{d arthroscopy} of the right knee => site right knee; side right
{d Voltaren} to the left hip => site left hip; side left
{t X-ray} of the chest => site chest
{p pain in the chest} and the back => site chest; site back
{p fatigue}, {p pain} in the chest => | site chest
{p stenosis} C5-C6 and C6-C7. => site C5-C6; site C6-C7
The ear canals are patent without {p edema} => site ear canals
Right leg: 2+ {p edema} => site Right leg; side Right; severity 2+
NECK: no {p JVD} =>
He was left {p confused} =>
mild to moderate {p stenosis} => severity mild to moderate
{p The rash} is improving => course improving
{p Pain} worse with walking =>
{p Pain} is 7/10; {p Adenocarcinoma}, pT2 N1 M0 => severity 7/10 | stage pT2 N1 M0
recent {p fall}; {p cough} for 3 days => time recent | time for 3 days
a two-week history of {p dyspnea} => time two-week
{d appendectomy} two weeks ago and {d cholecystectomy} at age 40 => time two weeks ago | time age 40
{p Fever} on postoperative day #2 at 3 pm => time postoperative day #2; time 3 pm
On 6/14/2009, {t sodium} was 135, {t potassium} 3.7 => time 6/14/2009; result 135 | time 6/14/2009; result 3.7
In March 2019 she had {p a stroke} => time March 2019
{s Smokes} 1 ppd, 30 pack-years => amount 1 ppd; amount 30 pack-years
two packs of {s cigarettes} a day => amount two packs of cigarettes a day
heavy {s alcohol use} => amount heavy
{s Tobacco}: no, {s alcohol}: 2 drinks/wk => | amount 2 drinks/wk
"""


def shown(records):
    return " | ".join("; ".join(f"{own['kind']} {own['text']}" for own in record["attributes"]) for record in records)


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_each_attribute_goes_to_its_mention(qualify, case):
    sentence, _, wanted = case.partition(" =>")
    assert shown(qualify(sentence)).split() == wanted.split()


def test_a_sentence_gives_the_same_whatever_its_batch(qualify):
    sentences = [case.partition(" =>")[0] for case in CASES.strip().splitlines()]
    alone = [qualify(sentence) for sentence in sentences]
    assert qualify(*sentences) == [record for records in alone for record in records]
    assert qualify(*sentences[::-1]) == [record for records in alone[::-1] for record in records]


def test_only_someone_elses_mention_has_a_relative(qualify):
    sentences = "Paternal aunt had {p gout}, father {p asthma}", "Mother is well; {p stroke} in his brother"
    assert shown(qualify(*sentences, assertion="someone_else")) == (
        "relative Paternal aunt | relative father | relative brother"
    )
    assert shown(qualify("His wife says he has {p gout}", assertion="present")) == ""


def test_a_tables_row_has_a_result_for_each_date_and_none_from_its_range(qualify):
    columns = ["Test", "Ref Range", "1/14/2024", "02/03/2024", "3/20/24 2015"]
    (record,) = qualify("{t Troponin}\t<0.04\t0.01\t0.30 (H)\t1/2", columns=columns)
    assert [(own["text"], own["column"], own.get("date")) for own in record["attributes"]] == [
        ("0.01", "1/14/2024", "2024-01-14"),
        ("0.30", "02/03/2024", None),
        ("1/2", "3/20/24 2015", None),
    ]
    assert "columns" not in record
    assert shown(qualify("{t GFR}\t60 - 120 mL/min/1.73 m2\t49", columns=columns[:3])) == "result 49"
    assert shown(qualify("{t Ketones}\tnone\t15\t--\tnegative", columns=columns)) == "result 15; result negative"
    assert shown(qualify("{t ApoB}\t132\t90", columns=["Test", "Out of Range", "Reference"])) == "result 132"
    assert shown(qualify("{t Excess}\t2\t-3", columns=["Test", "Mon", "Tue"])) == "result 2"
