;;;; A small model writes expt 2 100 or (6 * 7). Told why that is wrong, it sends the same again.
;;;; Shown the form that it meant, it sends that.

(defun %notation-hint (name)
  "Return how the call in progress is written in Lisp, or NIL. NAME is what it lacked, if anything."
  (when (and %*call-text* (< (length %*call-text*) 2000) (not (search "#1=" %*call-text*)))
    (let ((infix (%infix-within (%forms-in (%spaced-out %*call-text*))))
          (call (and name (eq name (car %*source*)) (fboundp name)
                     (member name (%forms-in %*call-text*))))
          (*print-case* :downcase) (*print-pretty* t) (*print-right-margin* 2000))
      (cond (infix (format nil "In Lisp the operator comes first: write ~s" infix))
            ((cdr call) (format nil "A call needs parentheses: send ~s" call))))))

(defun %forms-in (text)
  (let ((*read-eval* nil))
    (ignore-errors (values (read-from-string (%join "(" text %newline ")"))))))

(defun %spaced-out (text)
  "Return TEXT such that 2^10 is read as three objects, and max(1, 2) can be read."
  (ppcre:regex-replace-all "(?<=[\\d)])(?:(\\*\\*|[-+*/^%×÷])(?=[\\d(])|,)" text " \\1 "))

(defun %infix-within (form)
  "Return the first part of FORM that is infix, as a Lisp form."
  (and (consp form) (not (eq (car form) 'quote)) (not (cdr (last form)))
       (or (and (cdr form) (%prefix-form form)) (some #'%infix-within form))))

(defconstant %infix-operators
    '((("=" . =) ("==" . =) ("!=" . /=) ("<" . <) (">" . >) ("<=" . <=) (">=" . >=))
      (("+" . +) ("-" . -))
      (("*" . *) ("×" . *) ("/" . /) ("÷" . /) ("%" . mod) ("MOD" . mod))
      (("^" . expt) ("**" . expt)))
  "In levels, from the loosest to the tightest.")

(defun %prefix-form (items)
  "Return the form that ITEMS spell as arithmetic, or NIL if they do not."
  (dolist (level %infix-operators (%operand items))
    (flet ((operator (item) (and (symbolp item) (cdr (assoc item level :test #'string=)))))
      (let* ((at (position-if #'operator items :from-end (not (rassoc 'expt level))))
             (left (and at (%prefix-form (subseq items 0 at))))
             (right (and left (%prefix-form (nthcdr (+ at 1) items)))))
        (when at
          (return (and right (list (operator (nth at items)) left right))))))))

(defun %operand (items)
  "ITEMS may be a number, a variable, something in parentheses, or a call such as sqrt(2)."
  (destructuring-bind (&optional head group &rest more) items
    (flet ((function-p (it) (and (symbolp it) (fboundp it)))
           (inner (it) (and (consp it) (not (cdr (last it))) (%prefix-form it))))
      (cond ((not (cdr items)) (and (not (function-p head)) (or (inner head) head)))
            ((or more (not (function-p head)) (atom group) (not (numberp (car group)))) nil)
            ((inner group) (list head (inner group)))
            (t (cons head group))))))
