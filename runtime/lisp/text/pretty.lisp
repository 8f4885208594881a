;;;; Pretty printing, of a simple kind: what fits the line stays on it, code is indented as code,
;;;; and data is filled.

(defun pprint (object &optional stream)
  "Print a newline, and OBJECT laid out over lines."
  (terpri stream)
  (write object :stream stream :pretty t :escape t)
  (values))

(defun %print-pretty (object out)
  (let ((start (%size out)) (column (%column out)))
    (%print object out 0)
    (when (and (consp object) (not (cdr (last object))) (not *print-length*)
               (> (+ column (- (%size out) start)) (or *print-right-margin* 80))
               (< column 60))
      (%resize out start #\Space)
      (if (and (%abbreviation (car object)) (eq (length object) 2))
          (%print-pretty (second object) (%add out (%abbreviation (car object))))
          (%break-list object out column)))))

(defun %head-length (operator)
  "Return how many arguments of OPERATOR come before its body, if it has one."
  (case operator
    ((defun defmacro defmethod defclass defgeneric define-condition destructuring-bind do do*
      multiple-value-bind with-slots)
     2)
    ((let let* flet labels lambda when unless dolist dotimes case ecase typecase block handler-case
      defstruct defvar defparameter defconstant with-open-file with-output-to-string)
     1)
    (progn 0)))

(defun %flat-size (object)
  (let ((text (%object t)))
    (%print object text 0)
    (%size text)))

(defun %break-list (list out column)
  (let* ((head (%head-length (car list)))
         (code-p (and (%namep (car list)) (fboundp (car list))))
         (index 0)
         (indent (+ column (cond (head 2) (code-p (+ 2 (%size (%text-of (car list) t)))) (t 1)))))
    (%push #\( out)
    (dolist (item list)
      (cond ((eq index 0))
            ((if code-p
                 (<= index (or head 1))
                 (< (+ (%column out) (%flat-size item) 1)
                    (or *print-right-margin* 80)))
             (%push #\Space out))
            (t (%add (%add out %newline) (%repeat #\Space indent))))
      (%print-pretty item out)
      (incf index))
    (%push #\) out)))
